//! A driver that is a closure.

use cl_query::{Call, InfoGroup, InfoSource, Status, cl_int};

pub(crate) struct Fake<F>(pub(crate) F);

// SAFETY: the closures answer through `Call`'s safe methods, and answer a SPIR-V query only with zeros or live strings.
unsafe impl<G: InfoGroup, F: Fn(&mut Call<'_>) -> cl_int> InfoSource<G> for Fake<F> {
    fn get_info(&self, call: &mut Call<'_>) -> cl_int {
        (self.0)(call)
    }
}

/// An object that has these answers, and supports no other key.
pub(crate) fn answering<G: InfoGroup>(answers: &[(u32, &[u8])]) -> impl InfoSource<G> + use<G> {
    let answers: Vec<_> = answers.iter().map(|(key, bytes)| (*key, bytes.to_vec())).collect();
    Fake(move |call: &mut Call<'_>| match answers.iter().find(|(key, _)| *key == call.key()) {
        Some((_, bytes)) => call.reply(bytes),
        None => Status::InvalidValue.raw(),
    })
}
