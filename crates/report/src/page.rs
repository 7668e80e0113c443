//! One HTML page that needs no other file and no network.

use crate::text::escape_html;
use crate::{Rendered, Table};

/// A report, built from top to bottom. All text is escaped, and names in backticks are set as code.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    body: String,
}

impl Page {
    /// An empty page with this title.
    pub fn new(title: impl AsRef<str>) -> Self {
        Self {
            title: escape_html(title.as_ref()),
            body: String::new(),
        }
    }

    /// Adds the answer in words, in larger type.
    pub fn lead(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.element("p", " class=\"lead\"", text.as_ref())
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.element("h2", "", text.as_ref())
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.element("p", "", text.as_ref())
    }

    /// Adds a paragraph that stands out.
    pub fn warning(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.element("p", " class=\"warning\"", text.as_ref())
    }

    /// Adds preformatted text.
    pub fn code(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.element("pre", "", text.as_ref())
    }

    /// Adds a bulleted list.
    pub fn list(&mut self, items: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        self.body += "<ul>\n";
        for item in items {
            self.element("li", "", item.as_ref());
        }
        self.body += "</ul>\n";
        self
    }

    /// Adds a table, which scrolls under its header and first column when it is large.
    pub fn table(&mut self, table: &Table) -> &mut Self {
        self.body += &table.to_html();
        self
    }

    /// Adds a figure as inline SVG.
    pub fn figure(&mut self, figure: &Rendered, caption: impl AsRef<str>) -> &mut Self {
        self.body += "<figure><div>\n";
        self.body += &figure.svg;
        self.body += "</div>\n";
        self.element("figcaption", "", caption.as_ref());
        self.body += "</figure>\n";
        self
    }

    /// The whole document.
    pub fn to_html(&self) -> String {
        let Self { title, body } = self;
        let style = include_str!("page.css");
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title}</title>\n<style>\n{style}</style>\n</head>\n\
             <body>\n<h1>{title}</h1>\n{body}</body>\n</html>\n"
        )
    }

    fn element(&mut self, tag: &str, attributes: &str, text: &str) -> &mut Self {
        let mut text = escape_html(text);
        if tag != "pre" && text.matches('`').count().is_multiple_of(2) {
            let parts = text.split('`').enumerate();
            text = parts
                .map(|(index, part)| {
                    if index % 2 == 1 {
                        format!("<code>{part}</code>")
                    } else {
                        part.to_owned()
                    }
                })
                .collect();
        }
        self.body += &format!("<{tag}{attributes}>{text}</{tag}>\n");
        self
    }
}
