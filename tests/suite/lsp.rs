//! The language server, spoken to as an editor does.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::command::{BINARY, Folder};

struct Editor {
    folder: Folder,
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Editor {
    fn start() -> Self {
        let folder = Folder::new();
        let mut command = folder.command(BINARY);
        let mut server =
            command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()), folder, server }
    }

    /// Opens a text in a new server, and gives its diagnostics.
    fn open(encoding: &str, text: &str) -> (Self, Value) {
        let mut editor = Self::start();
        let capabilities = json!({"general": {"positionEncodings": [encoding]}});
        let reply = editor.call("initialize", json!({"capabilities": capabilities}));
        assert_eq!(reply["result"]["capabilities"]["positionEncoding"], encoding);
        let document =
            json!({"uri": editor.uri("a.cir"), "languageId": "cir", "version": 1, "text": text});
        editor
            .send(json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}));
        let diagnostics = editor.receive()["params"]["diagnostics"].take();
        (editor, diagnostics)
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.folder.path("").canonicalize().unwrap().join(name).display())
    }

    fn send_bytes(&mut self, bytes: &[u8]) {
        self.server.stdin.as_ref().unwrap().write_all(bytes).unwrap();
    }

    fn send_body(&mut self, body: &[u8]) {
        self.send_bytes(
            &[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat(),
        );
    }

    fn send(&mut self, message: Value) {
        self.send_body(message.to_string().as_bytes());
    }

    fn receive(&mut self) -> Value {
        let header: Vec<_> = self.replies.by_ref().lines().take(2).map(Result::unwrap).collect();
        let length = header[0].strip_prefix("Content-Length: ").unwrap().parse().unwrap();
        serde_json::from_reader(self.replies.by_ref().take(length)).unwrap()
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}));
        let reply = self.receive();
        assert_eq!(reply["id"], 7, "{reply}");
        reply
    }

    fn ask(&mut self, feature: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.uri("a.cir")});
        self.call(&format!("textDocument/{feature}"), params)["result"].take()
    }

    fn change(&mut self, range: &Value, text: &str) -> Value {
        let document = json!({"uri": self.uri("a.cir"), "version": 2});
        let params =
            json!({"textDocument": document, "contentChanges": [{"range": range, "text": text}]});
        self.send(json!({"method": "textDocument/didChange", "params": params}));
        self.receive()["params"]["diagnostics"].take()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

fn place(line: u32, character: u32) -> Value {
    json!({"line": line, "character": character})
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({"start": place(line, start), "end": place(line, end)})
}

#[test]
fn positions_count_in_the_encoding_that_the_editor_offers() {
    // The name is three characters, four units of UTF-16 and seven bytes.
    let text = "cir.func @\"é😀a\"(%flag: !cir.bool) -> !cir.bool { cir.return %flog : !cir.bool }";
    for (encoding, more) in [("utf-16", 0), ("utf-8", 3)] {
        for start in ["// Above.\n", "// Above.\r\n", "// Above.\r"] {
            let (mut editor, diagnostics) = Editor::open(encoding, &format!("{start}{text}"));
            let wrong = range(1, 61 + more, 66 + more);
            assert_eq!(
                (&diagnostics[0]["range"], &diagnostics[0]["code"]),
                (&wrong, &json!("undefined-value"))
            );

            let fixes =
                editor.ask("codeAction", json!({"range": wrong, "context": {"diagnostics": []}}));
            let edit = &fixes[0]["edit"]["changes"][editor.uri("a.cir")][0];
            assert_eq!(editor.change(&edit["range"], edit["newText"].as_str().unwrap()), json!([]));
            let definition = editor.ask("definition", json!({"position": wrong["start"]}));
            assert_eq!(definition["range"], range(1, 17 + more, 22 + more));
        }
    }
}

#[test]
fn each_feature_answers_in_the_protocols_form() {
    let text = "!P = !cir.struct<\"P\", !cir.bool>\n\
        cir.func @f(%p: !cir.ptr<!P>) {\n\
        %0 = cir.get_member %p[0] : !cir.ptr<!P> -> !cir.ptr<!cir.bool> loc(\"a.c\":3:5)\n  cir.return\n}\n\
        cir.func private @f()\n";
    let (mut editor, diagnostics) = Editor::open("utf-16", text);
    assert_eq!(diagnostics[0]["relatedInformation"][0]["location"]["range"], range(1, 9, 11));
    let on_p = || json!({"position": place(2, 21), "context": {"includeDeclaration": false, "triggerKind": 1}, "newName": "q"});
    assert_eq!(
        editor.ask("references", on_p()),
        json!([{"uri": editor.uri("a.cir"), "range": range(2, 20, 22)}])
    );
    assert_eq!(editor.ask("documentHighlight", on_p())[0]["range"], range(1, 12, 14));
    assert_eq!(editor.ask("prepareRename", on_p()), range(2, 20, 22));
    assert_eq!(
        editor.ask("rename", on_p())["changes"][editor.uri("a.cir")][1],
        json!({"range": range(2, 20, 22), "newText": "%q"})
    );
    assert_eq!(editor.ask("hover", on_p())["contents"]["value"], "```mlir\n%p : !cir.ptr<!P>\n```");
    assert_eq!(
        editor.ask("completion", on_p())[0]["textEdit"],
        json!({"range": range(2, 20, 21), "newText": "%p"})
    );
    assert_eq!(
        editor.ask("completion", json!({"position": place(2, 23)}))[0]["detail"],
        "!cir.bool at offset 0"
    );
    assert_eq!(
        editor.ask("inlayHint", json!({"range": range(2, 0, 99)}))[0]["position"],
        place(2, 25)
    );
    assert_eq!(editor.ask("documentSymbol", json!({}))[1]["name"], "@f");
    assert_eq!(editor.ask("foldingRange", json!({})), json!([{"startLine": 1, "endLine": 3}]));
    let edits = editor.ask("formatting", json!({"options": {"tabSize": 2, "insertSpaces": true}}));
    assert_eq!(edits[0]["range"], json!({"start": place(2, 0), "end": place(3, 0)}));

    let on_location = || json!({"position": place(2, 70)});
    assert_eq!(editor.ask("definition", on_location()), Value::Null);
    editor.folder.write("a.c", "");
    assert_eq!(
        editor.ask("definition", on_location()),
        json!({"uri": editor.uri("a.c"), "range": range(2, 4, 4)})
    );
}

#[test]
fn a_bad_message_gets_an_error_and_the_server_lives_on() {
    let mut early = Editor::start();
    assert_eq!(early.call("shutdown", Value::Null)["error"]["code"], -32002);

    let (mut editor, _) = Editor::open("utf-16", "");
    for (body, code) in [
        (&b"{\"id\": 1,"[..], -32700),
        (b"\"\xff\"", -32700),
        (b"[]", -32600),
        (b"{\"id\": [], \"method\": \"shutdown\"}", -32600),
        (b"{\"id\": 1, \"method\": \"no/such\"}", -32601),
        (b"{\"id\": 1, \"method\": \"textDocument/hover\", \"params\": 3}", -32602),
    ] {
        editor.send_body(body);
        assert_eq!(editor.receive()["error"]["code"], code, "{}", body.escape_ascii());
    }
    editor.send_bytes(b"Content-Length: many\r\n\r\n{}");
    assert_eq!(editor.receive()["error"]["code"], -32700);
    editor.send(json!({"method": "textDocument/didChange", "params": {}}));
    assert_eq!(editor.receive()["method"], "window/logMessage");
    let closed = json!({"textDocument": {"uri": "file:///other"}, "position": place(0, 0)});
    assert_eq!(editor.call("textDocument/hover", closed)["error"]["code"], -32602);
    assert_eq!(editor.ask("hover", json!({"position": place(99, 99)})), Value::Null);

    assert_eq!(editor.call("shutdown", Value::Null)["result"], Value::Null);
    editor.send(json!({"method": "exit"}));
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}
