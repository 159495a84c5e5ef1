//! `get_call` and `get_history`.

use clv_core::protocol::ReplyBody;
use clv_core::relay::{LinkId, SessionId};

impl super::WorkReader {
    pub async fn call(&self, session: SessionId, _: String, _: Option<u64>) -> Result<ReplyBody, String> {
        self.check_output_is_on()?;
        self.read(&session, |_| Err("Not built yet.".into())).await
    }

    pub async fn history(&self, session: SessionId, _: LinkId, _: Option<String>) -> Result<ReplyBody, String> {
        self.read(&session, |_| Err("Not built yet.".into())).await
    }
}
