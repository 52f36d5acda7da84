//! Compiles and runs the code in the README and the manual, as documentation tests.
