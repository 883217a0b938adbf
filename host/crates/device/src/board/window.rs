//! How many experiments to put in a batch. Long ones deflate better; short ones survive a bad line.

/// Enough to hide the round trip, and still only a second or two of a slow line.
const MOST_JOBS: usize = 256;

/// Settles where about a third of the batches are damaged, which is near the best for a line that
/// harms one byte in some thousands.
pub struct Window {
    pub jobs: usize,
}

impl Default for Window {
    fn default() -> Self {
        Window { jobs: MOST_JOBS }
    }
}

impl Window {
    pub fn shrink_below(&mut self, damaged_jobs: usize) {
        self.jobs = (damaged_jobs * 2 / 3).max(1);
    }

    pub fn grow(&mut self) {
        self.jobs = (self.jobs + self.jobs.div_ceil(6)).min(MOST_JOBS);
    }
}
