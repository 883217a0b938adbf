//! A lock on a file that ends the moment it is dropped.

use std::fs::{File, TryLockError};

/// Closing the file is not enough: a child that another thread is just starting shares it.
pub struct Lock(File);

impl Lock {
    pub fn exclusive(file: File) -> Result<Lock, TryLockError> {
        file.try_lock().map(|()| Lock(file))
    }

    pub fn shared(file: File) -> Result<Lock, TryLockError> {
        file.try_lock_shared().map(|()| Lock(file))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // If this fails, closing the file still ends the lock.
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_ends_though_a_copy_of_its_file_is_still_open() {
        let open = || File::open(std::env::current_exe().unwrap()).unwrap();
        let file = open();
        let _childs_copy = file.try_clone().unwrap();
        let lock = Lock::exclusive(file).unwrap();
        assert!(matches!(Lock::shared(open()), Err(TryLockError::WouldBlock)));
        drop(lock);
        assert!(Lock::exclusive(open()).is_ok());
    }
}
