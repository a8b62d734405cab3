//! Examples as rows of one width.

/// A row-major table.
#[derive(Clone, Default)]
pub struct Table {
    values: Vec<f32>,
    width: usize,
}

impl Table {
    /// `width` must be above zero.
    pub fn zeros(rows: usize, width: usize) -> Self {
        Self { values: vec![0.0; rows * width], width }
    }

    /// One row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    /// Every row, to write.
    pub fn rows_mut(&mut self) -> std::slice::ChunksMut<'_, f32> {
        self.values.chunks_mut(self.width)
    }
}
