//! What the tool asks of its worker process, as one line of JSON for each call.

use serde::{Deserialize, Serialize};

/// The argument that makes this program a worker.
pub(crate) const WORKER_ARGUMENT: &str = "--worker";
/// Starts each reply. Any other line of a worker's output was printed by a driver.
pub(super) const REPLY_MARK: &str = "cl-info replies: ";

/// Objects go by their indices, which a new worker finds again. Each variant names its reply's type.
#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// `Result<u16, String>`
    CountPlatforms,
    /// `Option<String>`
    DescribeLoader,
    /// `Result<u16, i32>`
    CountDevices { platform: u16 },
    /// `Option<Recorded>`
    QueryPlatform { platform: u16, key: u32 },
    /// `Option<Recorded>`
    QueryDevice { platform: u16, device: u16, key: u32 },
    /// `Result<Vec<[u32; 2]>, String>`, each a channel order and a channel type
    ListImageFormats { platform: u16, device: u16 },
    /// No reply
    Exit,
}
