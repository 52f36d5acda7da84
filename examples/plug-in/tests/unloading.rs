//! `scripts/drivers` runs this on each driver.

use libloading::{Library, library_filename};

#[test]
fn code_that_the_driver_may_call_stays_loaded() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::current_exe()?.with_file_name(library_filename("example_plug_in"));
    for _ in 0..12 {
        // SAFETY: the library has no initialiser.
        let library = unsafe { Library::new(&path) }?;
        // SAFETY: this is the function's type, and it is called only while the library is loaded.
        let sum = *unsafe { library.get::<extern "C" fn(usize, u32) -> u32>(b"sum_of_filled") }?;
        // A thread's local variables would keep the library loaded, so this one ends first.
        assert_eq!(std::thread::spawn(move || sum(1000, 3)).join().ok(), Some(3000));
        library.close()?;
        assert!(std::fs::read_to_string("/proc/self/maps")?.contains("libexample_plug_in"));
    }
    Ok(())
}
