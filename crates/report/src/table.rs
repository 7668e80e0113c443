//! Small tables for the terminal, Markdown, CSV and HTML.

use crate::CsvWriter;
use crate::text::{escape_html, escape_markdown, fixed, format_number, one_line};

/// A row of [`Cell`]s from values of mixed types.
#[macro_export]
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::Cell::from($value)),*] };
}

/// One value of a [`Table`]. CSV keeps every digit of a number; the other forms round it.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell(Content);

#[derive(Clone, Debug, PartialEq)]
enum Content {
    Blank,
    Text(String),
    Quantity(String),
    Integer(i128),
    Number { value: f64, decimals: Option<usize> },
    Link { text: String, target: String },
}

impl Cell {
    /// An empty cell.
    pub fn blank() -> Self {
        Self(Content::Blank)
    }

    /// A number shown with `decimals` places.
    pub fn fixed(value: f64, decimals: usize) -> Self {
        Self(Content::Number {
            value,
            decimals: Some(decimals),
        })
    }

    /// Text such as `3.1 ± 0.2`, aligned as numbers are.
    pub fn quantity(text: impl Into<String>) -> Self {
        Self(Content::Quantity(text.into()))
    }

    /// Text that, in HTML, links to the file at the relative path `target`.
    pub fn link(text: impl Into<String>, target: impl Into<String>) -> Self {
        Self(Content::Link {
            text: text.into(),
            target: target.into(),
        })
    }

    fn shown(&self) -> String {
        match &self.0 {
            Content::Blank => String::new(),
            Content::Text(text) | Content::Quantity(text) | Content::Link { text, .. } => {
                one_line(text)
            }
            Content::Integer(value) => value.to_string(),
            Content::Number { value, .. } if value.is_nan() => String::new(),
            Content::Number {
                value,
                decimals: Some(decimals),
            } if value.abs() < 1e15 => fixed(*value, *decimals),
            Content::Number { value, .. } => format_number(*value),
        }
    }

    fn to_html(&self) -> String {
        let text = escape_html(&self.shown());
        match &self.0 {
            Content::Link { target, .. } => {
                format!("<a href=\"./{}\">{text}</a>", escape_html(target))
            }
            _ => text,
        }
    }
}

macro_rules! cell_from {
    ($($kind:ty),+ => |$value:ident| $content:expr) => {$(
        impl From<$kind> for Cell {
            fn from($value: $kind) -> Self {
                Self($content)
            }
        }
    )+};
}

cell_from!(&str, &String => |text| Content::Text(text.to_owned()));
cell_from!(String => |text| Content::Text(text));
cell_from!(usize, u64, u32, i64, i32 => |value| Content::Integer(value as i128));
cell_from!(f64 => |value| Content::Number { value, decimals: None });
cell_from!(bool => |value| Content::Text(if value { "yes" } else { "no" }.to_owned()));

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(Self::blank, Into::into)
    }
}

/// Named columns of cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    title: Option<String>,
    headers: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A table with these column names and no rows yet.
    pub fn new(headers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let headers = headers.into_iter().map(Into::into).collect();
        Self {
            title: None,
            headers,
            rows: Vec::new(),
        }
    }

    /// Adds a title, shown in every form but CSV.
    #[must_use]
    pub fn titled(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// Adds a row; a short one is padded with blanks.
    ///
    /// # Panics
    /// If the row has more cells than the table has columns.
    pub fn push(&mut self, row: impl IntoIterator<Item = impl Into<Cell>>) {
        let mut row: Vec<Cell> = row.into_iter().map(Into::into).collect();
        assert!(
            row.len() <= self.headers.len(),
            "a row is wider than its table"
        );
        row.resize(self.headers.len(), Cell::blank());
        self.rows.push(row);
    }

    /// Aligned columns for a terminal.
    pub fn to_text(&self) -> String {
        let mut text = self
            .title
            .as_ref()
            .map_or_else(String::new, |title| one_line(title) + "\n");
        let (mut lines, widths) = self.padded(one_line);
        lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        for line in lines {
            text += line.join("  ").trim_end();
            text.push('\n');
        }
        text
    }

    /// A Markdown table.
    pub fn to_markdown(&self) -> String {
        let title = self
            .title
            .as_ref()
            .map(|title| format!("**{}**\n\n", escape_markdown(title)));
        let mut text = title.unwrap_or_default();
        let (mut lines, widths) = self.padded(escape_markdown);
        let rule = widths
            .iter()
            .zip(self.numeric_columns())
            .map(|(&width, numeric)| {
                "-".repeat(width.max(3) - 1) + if numeric { ":" } else { "-" }
            });
        lines.insert(1, rule.collect());
        for line in lines {
            text += &format!("| {} |\n", line.join(" | "));
        }
        text
    }

    /// CSV with a header line and every digit of every number.
    pub fn to_csv(&self) -> String {
        let mut bytes = Vec::new();
        self.write_csv(CsvWriter::new(&mut bytes))
            .expect("writing to memory cannot fail");
        String::from_utf8(bytes).expect("every cell is UTF-8")
    }

    fn write_csv(&self, mut csv: CsvWriter<&mut Vec<u8>>) -> std::io::Result<()> {
        csv.header(&self.headers)?;
        for row in &self.rows {
            for cell in row {
                match &cell.0 {
                    Content::Blank => csv.blank(),
                    Content::Text(text) | Content::Quantity(text) | Content::Link { text, .. } => {
                        csv.text(text)
                    }
                    Content::Integer(value) => csv.text(&value.to_string()),
                    Content::Number { value, .. } => csv.number(*value),
                };
            }
            csv.end_row()?;
        }
        csv.finish()
    }

    pub(crate) fn to_html(&self) -> String {
        let numeric = self.numeric_columns();
        let line = |tag: &str, cells: Vec<String>| {
            let cells = cells.iter().zip(&numeric).map(|(cell, &numeric)| {
                let class = if numeric { " class=\"n\"" } else { "" };
                format!("<{tag}{class}>{cell}</{tag}>")
            });
            format!("<tr>{}</tr>\n", cells.collect::<String>())
        };
        let title = self
            .title
            .as_ref()
            .map(|title| format!("<h3>{}</h3>\n", escape_html(title)));
        let head = line(
            "th",
            self.headers.iter().map(|name| escape_html(name)).collect(),
        );
        let body = self
            .rows
            .iter()
            .map(|row| line("td", row.iter().map(Cell::to_html).collect()));
        format!(
            "{}<div class=\"table\" tabindex=\"0\"><table>\n<thead>{head}</thead>\n<tbody>\n{}</tbody></table></div>\n",
            title.unwrap_or_default(),
            body.collect::<String>()
        )
    }

    /// Whether each column holds a number, and so is aligned to the right.
    fn numeric_columns(&self) -> Vec<bool> {
        let is_number = |cell: &Cell| {
            matches!(
                cell.0,
                Content::Quantity(_) | Content::Integer(_) | Content::Number { .. }
            )
        };
        (0..self.headers.len())
            .map(|c| self.rows.iter().any(|row| is_number(&row[c])))
            .collect()
    }

    /// The header and rows padded to common widths, and those widths.
    fn padded(&self, escape: fn(&str) -> String) -> (Vec<Vec<String>>, Vec<usize>) {
        let mut lines: Vec<Vec<String>> = vec![self.headers.iter().map(|h| escape(h)).collect()];
        lines.extend(
            self.rows
                .iter()
                .map(|row| row.iter().map(|c| escape(&c.shown())).collect()),
        );
        let mut widths = Vec::new();
        for (column, numeric) in self.numeric_columns().into_iter().enumerate() {
            let width = lines
                .iter()
                .map(|line| line[column].chars().count())
                .max()
                .unwrap_or(0);
            for line in &mut lines {
                let cell = &mut line[column];
                let padding = " ".repeat(width - cell.chars().count());
                cell.insert_str(if numeric { 0 } else { cell.len() }, &padding);
            }
            widths.push(width);
        }
        (lines, widths)
    }
}
