//! Which rows of a file of assignments must be applied together, because one takes a place that another leaves.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};

/// Rows, joined into groups by the SKUs and bins that they touch.
#[derive(Default)]
pub(super) struct Groups {
    /// For each row, an earlier one of its group; for the first of a group, itself.
    earlier: Vec<u32>,
    /// A row that touches each thing. Two things with one hash only make a group larger.
    touching: HashMap<u64, u32>,
}

impl Groups {
    pub(super) fn add_row(&mut self) {
        self.earlier.push(self.earlier.len() as u32);
    }

    /// Says that the last row touches `thing`.
    pub(super) fn touch(&mut self, thing: impl Hash) {
        let row = self.earlier.len() as u32 - 1;
        let other = *self.touching.entry(self.touching.hasher().hash_one(thing)).or_insert(row);
        let [a, b] = [row, other].map(|row| self.first_of_group(row));
        self.earlier[a.max(b) as usize] = a.min(b);
    }

    fn first_of_group(&mut self, mut row: u32) -> u32 {
        while self.earlier[row as usize] != row {
            let skipped = self.earlier[self.earlier[row as usize] as usize];
            self.earlier[row as usize] = skipped;
            row = skipped;
        }
        row
    }

    /// Deals whole groups into steps of about `step_size` rows. Gives each row's step, and each step's size.
    pub(super) fn into_steps(mut self, step_size: usize) -> (Vec<usize>, Vec<usize>) {
        let firsts: Vec<_> =
            (0..self.earlier.len() as u32).map(|row| self.first_of_group(row) as usize).collect();
        drop(self);
        let mut group_sizes = vec![0; firsts.len()];
        firsts.iter().for_each(|first| group_sizes[*first] += 1);

        let mut steps: Vec<usize> = Vec::with_capacity(firsts.len());
        let mut sizes: Vec<usize> = Vec::new();
        for (row, first) in firsts.into_iter().enumerate() {
            if first < row {
                steps.push(steps[first]);
                continue;
            }
            match sizes.last_mut().filter(|size| **size + group_sizes[row] <= step_size) {
                Some(size) => *size += group_sizes[row],
                None => sizes.push(group_sizes[row]),
            }
            steps.push(sizes.len() - 1);
        }
        (steps, sizes)
    }
}
