//! Generates the pages' `protocol.d.ts`. The file is committed, so that building needs no generator.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use super::{Answer, ClientMessage, ReplyBody, ServerMessage};
use crate::present::Argument;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/app/model/protocol.d.ts");
const RENEW: &str = "RENEW=1 cargo test -p clv-core typescript";

/// Names that only the pages need.
const ALIASES: &str = r#"export type Message = ServerMessage;
export type MessageOf<Type> = Extract<Message, { type: Type }>;
export type Ready = MessageOf<"ready">;
export type Status = MessageOf<"status">;
export type DaemonState = MessageOf<"daemon_state">;
export type Cancel = MessageOf<"permission_cancel">;
export type PushState = MessageOf<"push_state">;
export type Reach = MessageOf<"notification" | "display" | "capture_photo">;
export type FieldValue = string | number | boolean | string[];
"#;

/// Of each visited type and all that it uses, by name.
#[derive(Default)]
struct Declarations(BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let config = Config::new().with_large_int("number");
        let is_built_in = T::output_path().is_none();
        if !is_built_in && self.0.insert(T::ident(&config), T::decl(&config)).is_none() {
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_pages_have_the_current_types() {
    let mut declarations = Declarations::default();
    declarations.visit::<ServerMessage>();
    declarations.visit::<ClientMessage>();
    declarations.visit::<Answer>();
    declarations.visit::<ReplyBody>();
    let mut expected = format!("// Generated from relayd/core/src/protocol by `{RENEW}`.\n\n{ALIASES}");
    expected += &format!("export type LinkArgumentName = {:?};\n", Argument::LINK);
    for declaration in declarations.0.values() {
        // Without Rust's comments, so that rewording one leaves the file current.
        let code: String =
            declaration.lines().filter(|line| !line.starts_with("/**") && !line.starts_with(" *")).collect();
        expected += &format!("\nexport {}\n", code.replace(" | {", "\n  | {"));
    }
    if std::env::var_os("RENEW").is_some() {
        std::fs::write(FILE, &expected).unwrap();
    }
    assert!(std::fs::read_to_string(FILE).unwrap() == expected, "protocol.d.ts is stale. Run `{RENEW}`");
}
