//! Drives a page in headless Chromium, over the DevTools protocol on a pipe.

use crate::support::skip;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::TempDir;

const NAMES: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync \
    --window-size=1440,900";

/// An open page. Any action on it fails once it has logged something or made a request.
pub struct Page {
    browser: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    last_id: u64,
    url: Value,
    is_loaded: bool,
    _profile: TempDir,
}

fn find_browser() -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let folders = std::env::split_paths(&path);
    let mut candidates = folders.flat_map(|folder| NAMES.map(|name| folder.join(name)));
    candidates.find(|file| file.is_file())
}

impl Page {
    /// Opens a file; or says that the test is skipped, if there is no browser.
    pub fn open(file: &Path) -> Option<Self> {
        assert!(file.is_file(), "{} was not written", file.display());
        let Some(program) = find_browser() else {
            skip("no chromium on PATH");
            return None;
        };
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut browser = Command::new("sh")
            .args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#, "sh"])
            .arg(program)
            .args(FLAGS.split(' '))
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let escaped = percent_encode(file.as_os_str().as_encoded_bytes(), ESCAPED);
        let mut page = Self {
            replies: BufReader::new(browser.stdout.take().unwrap()),
            browser,
            session: None,
            last_id: 0,
            url: format!("file://{escaped}").into(),
            is_loaded: false,
            _profile: profile,
        };
        let target = page.call("Target.createTarget", json!({"url": "about:blank"}));
        let target = json!({"targetId": target["targetId"], "flatten": true});
        page.session = Some(page.call("Target.attachToTarget", target)["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            page.call(&format!("{domain}.enable"), json!({}));
        }
        page.call("Page.navigate", json!({"url": page.url}));
        while !page.is_loaded {
            page.receive();
        }
        Some(page)
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(0), "the browser has ended");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        match message["method"].as_str().unwrap_or_default() {
            "Page.loadEventFired" => self.is_loaded = true,
            "Runtime.exceptionThrown" | "Runtime.consoleAPICalled" | "Log.entryAdded" => {
                panic!("the console shows {message:#}")
            }
            "Network.requestWillBeSent" => {
                assert_eq!(message["params"]["request"]["url"], self.url)
            }
            _ => {}
        }
        message
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        let requests = self.browser.stdin.as_mut().unwrap();
        requests
            .write_all(format!("{request}\0").as_bytes())
            .unwrap();
        loop {
            let mut message = self.receive();
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{request}: {message}");
                return message["result"].take();
            }
        }
    }

    /// The value of a JavaScript expression.
    pub fn evaluate(&mut self, script: &str) -> Value {
        let request = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.call("Runtime.evaluate", request);
        assert!(reply["exceptionDetails"].is_null(), "{script}: {reply:#}");
        reply["result"]["value"].take()
    }

    /// The text of all the visible elements that match, joined.
    pub fn text(&mut self, selector: &str) -> String {
        let script = format!("{}.map(node => node.innerText).join('')", visible(selector));
        self.evaluate(&script).as_str().unwrap().into()
    }

    /// Moves the mouse to the middle of the first visible element that matches.
    pub fn hover(&mut self, selector: &str) -> Value {
        let point = self.evaluate(&format!(
            "(async node => {{
                node.scrollIntoView({{block: 'nearest'}});
                await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
                const box = node.getClientRects()[0];
                return {{x: box.x + box.width / 2, y: box.y + box.height / 2}};
            }})({}[0])",
            visible(selector)
        ));
        self.mouse("mouseMoved", "none", &point);
        point
    }

    /// Clicks there.
    pub fn click(&mut self, selector: &str) {
        let point = self.hover(selector);
        self.mouse("mousePressed", "left", &point);
        self.mouse("mouseReleased", "left", &point);
    }

    fn mouse(&mut self, kind: &str, button: &str, point: &Value) {
        let (x, y) = (&point["x"], &point["y"]);
        let event = json!({"type": kind, "x": x, "y": y, "button": button, "clickCount": 1});
        self.call("Input.dispatchMouseEvent", event);
    }

    /// Presses a key, such as `ArrowLeft`.
    pub fn press(&mut self, key: &str) {
        for kind in ["keyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": key}));
        }
    }
}

fn visible(selector: &str) -> String {
    let selector = Value::from(selector);
    format!("[...document.querySelectorAll({selector})].filter(node => node.checkVisibility())")
}

impl Drop for Page {
    fn drop(&mut self) {
        // Waiting closes the pipe, which ends the browser.
        let _ = self.browser.wait();
    }
}
