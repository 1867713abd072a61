//! Reads and writes messages. One that is malformed is an error to answer, and the next is read.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

const LENGTH: &str = "content-length:";

/// A message, or the error that answers what was sent in its place.
pub type Incoming = Result<Message, Value>;

fn error(id: Option<&Value>, code: ErrorCode, message: &str) -> Value {
    json!({"id": id, "error": {"code": code as i32, "message": message}})
}

/// `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let (mut length, mut has_header) = (None, false);
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).trim().to_ascii_lowercase();
        // After a header with no length, that message's body runs into the next one's header.
        match line.rsplit_once(LENGTH) {
            Some((_, number)) => length = number.trim().parse().ok(),
            None if line.is_empty() && has_header => break,
            None => {}
        }
        has_header |= !line.is_empty();
    }
    let Some(length) = length else {
        return Ok(Some(Err(error(
            None,
            ErrorCode::ParseError,
            "the header has no valid Content-Length",
        ))));
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    Ok(Some(match serde_json::from_slice::<Value>(&body) {
        Ok(value) => {
            let id = value.get("id").cloned();
            let invalid = || {
                error(id.as_ref(), ErrorCode::InvalidRequest, "this is no request or notification")
            };
            let is_answer = value.get("method").is_none();
            // A request with an id of the wrong type would pass for a notification.
            let fits =
                |it: &Message| matches!(it, Message::Request(_)) == id.is_some() || is_answer;
            serde_json::from_value(value).ok().filter(fits).ok_or_else(invalid)
        }
        Err(why) => {
            Err(error(None, ErrorCode::ParseError, &format!("the message is not JSON: {why}")))
        }
    }))
}

pub fn write_error(output: &mut impl Write, mut error: Value) -> io::Result<()> {
    error["jsonrpc"] = "2.0".into();
    let text = error.to_string();
    write!(output, "Content-Length: {}\r\n\r\n{text}", text.len())?;
    output.flush()
}
