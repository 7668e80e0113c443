//! Numbers in memory or mapped from a file.

use std::fs::File;

use memmap2::Mmap;
use ndarray::{Array2, ArrayView2};

/// Rows × columns of 64-bit floats, one row after another.
#[derive(Debug)]
pub struct Matrix {
    shape: (usize, usize),
    storage: Storage,
}

#[derive(Debug)]
enum Storage {
    Owned(Vec<f64>),
    Mapped { file: Mmap, start: usize },
}

impl Matrix {
    pub(crate) fn new(shape: (usize, usize), values: Vec<f64>) -> Self {
        assert_eq!(shape.0 * shape.1, values.len());
        let storage = Storage::Owned(values);
        Self { shape, storage }
    }

    /// Maps native floats that begin `start` bytes into `file`, if the system allows it.
    pub(crate) fn map(file: &File, start: usize, shape: (usize, usize)) -> Option<Self> {
        // SAFETY: the map is only read, and every bit pattern is a valid f64. As with any mapped
        // input, another process must not shorten the file meanwhile; docs/inputs.md says so.
        #[allow(unsafe_code)]
        let file = unsafe { Mmap::map(file) }.ok()?;
        let bytes = file.get(start..start + size_of::<f64>() * shape.0 * shape.1)?;
        bytemuck::try_cast_slice::<u8, f64>(bytes).ok()?;
        let storage = Storage::Mapped { file, start };
        Some(Self { shape, storage })
    }

    /// The numbers, in standard layout.
    pub fn view(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape(self.shape, self.values()).expect("checked on construction")
    }

    /// The numbers as an array of their own, copied only if they were mapped.
    pub fn into_array(self) -> Array2<f64> {
        Array2::from_shape_vec(self.shape, self.into_values()).expect("checked on construction")
    }

    /// Whether the numbers are read straight from their file.
    pub fn is_mapped(&self) -> bool {
        matches!(self.storage, Storage::Mapped { .. })
    }

    pub(crate) fn values(&self) -> &[f64] {
        match &self.storage {
            Storage::Owned(values) => values,
            Storage::Mapped { file, start } => {
                let bytes = size_of::<f64>() * self.shape.0 * self.shape.1;
                bytemuck::cast_slice(&file[*start..start + bytes])
            }
        }
    }

    pub(crate) fn into_values(self) -> Vec<f64> {
        match self.storage {
            Storage::Owned(values) => values,
            Storage::Mapped { .. } => self.values().to_vec(),
        }
    }

    pub(crate) fn transposed(&self) -> Self {
        self.view().t().as_standard_layout().into_owned().into()
    }

    /// Keeps only `columns`, which are distinct, in the order given. Owned numbers stay in place.
    pub(crate) fn select(self, columns: &[usize]) -> Self {
        let (rows, width) = self.shape;
        if columns.iter().copied().eq(0..width) {
            return self;
        }
        let mut values = self.into_values();
        let mut row = vec![0.0; width];
        for t in 0..rows {
            row.copy_from_slice(&values[t * width..][..width]);
            for (kept, &column) in values[t * columns.len()..].iter_mut().zip(columns) {
                *kept = row[column];
            }
        }
        values.truncate(rows * columns.len());
        values.shrink_to_fit();
        Self::new((rows, columns.len()), values)
    }
}

impl Default for Matrix {
    fn default() -> Self {
        Self::new((0, 0), Vec::new())
    }
}

impl From<Array2<f64>> for Matrix {
    fn from(array: Array2<f64>) -> Self {
        let shape = array.dim();
        if !array.is_standard_layout() {
            return Self::new(shape, array.iter().copied().collect());
        }
        let (mut values, start) = array.into_raw_vec_and_offset();
        values.drain(..start.unwrap_or(0));
        values.truncate(shape.0 * shape.1);
        Self::new(shape, values)
    }
}
