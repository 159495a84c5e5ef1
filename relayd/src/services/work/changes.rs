//! `get_changes`.

use clv_core::protocol::{ReplyBody, Since};
use clv_core::relay::SessionId;

impl super::WorkReader {
    pub async fn changes(&self, session: SessionId, _: Since, _: Option<String>) -> Result<ReplyBody, String> {
        self.check_output_is_on()?;
        self.read(&session, |_| Err("Not built yet.".into())).await
    }
}
