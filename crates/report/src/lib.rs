//! Figures, tables and one-page HTML reports.
//!
//! Everything here is described first and turned into bytes afterwards; nothing touches the disk.
//!
//! ```
//! use report::{Figure, Page, Panel, Series, Table, row};
//!
//! let curve = Series::line([(0.0, -9.0), (1.0, -4.0), (2.0, -3.5)]).label("bound");
//! let figure = Figure::new("Evidence").panel(Panel::new("").x_label("Iteration").with(curve));
//! let mut table = Table::new(["cluster", "weight"]);
//! table.push(row![0, 0.75]);
//!
//! let mut page = Page::new("A fit");
//! page.table(&table).figure(&figure.render(), "The bound never falls.");
//! assert!(page.to_html().contains("<svg"));
//! ```

mod csv;
mod figure;
mod page;
mod paint;
mod table;
mod text;

pub use csv::{CsvLine, CsvWriter, write_rows};
pub use figure::{Colour, Figure, Panel, Rendered, Series, simplex_point};
pub use page::Page;
pub use table::{Cell, Table};
pub use text::format_number;
