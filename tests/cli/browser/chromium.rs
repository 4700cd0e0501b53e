//! Headless Chromium, over the DevTools protocol on a pipe.

use super::driver::Driver;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::TempDir;

pub const NAMES: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync \
    --window-size=1440,900";

/// Any action fails once the page has logged something or made a request.
pub struct Chromium {
    browser: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    last_id: u64,
    is_loaded: bool,
    _profile: TempDir,
}

impl Chromium {
    pub fn start(program: &Path) -> Self {
        let profile = TempDir::new().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut browser = Command::new("sh")
            .args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#, "sh"])
            .arg(program)
            .args(FLAGS.split(' '))
            .arg("--host-resolver-rules=MAP * ~NOTFOUND")
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut page = Self {
            replies: BufReader::new(browser.stdout.take().unwrap()),
            browser,
            session: None,
            last_id: 0,
            is_loaded: false,
            _profile: profile,
        };
        let target = page.call("Target.createTarget", json!({"url": "about:blank"}));
        let target = json!({"targetId": target["targetId"], "flatten": true});
        page.session = Some(page.call("Target.attachToTarget", target)["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            page.call(&format!("{domain}.enable"), json!({}));
        }
        page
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
                let request = &message["params"];
                let url = request["request"]["url"].as_str().unwrap();
                assert!(
                    request["type"] == "Document" && url.starts_with("file:"),
                    "{url}"
                )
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

    fn mouse(&mut self, kind: &str, button: &str, [x, y]: [f64; 2]) {
        let event = json!({"type": kind, "x": x, "y": y, "button": button, "clickCount": 1});
        self.call("Input.dispatchMouseEvent", event);
    }
}

impl Driver for Chromium {
    fn load(&mut self, url: &str) {
        for url in ["about:blank", url] {
            self.is_loaded = false;
            self.call("Page.navigate", json!({"url": url}));
            while !self.is_loaded {
                self.receive();
            }
        }
    }

    fn evaluate(&mut self, script: &str) -> Value {
        let request = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.call("Runtime.evaluate", request);
        assert!(reply["exceptionDetails"].is_null(), "{script}: {reply:#}");
        reply["result"]["value"].take()
    }

    fn point_at(&mut self, point: [f64; 2], clicks: bool) {
        self.mouse("mouseMoved", "none", point);
        if clicks {
            self.mouse("mousePressed", "left", point);
            self.mouse("mouseReleased", "left", point);
        }
    }

    fn press(&mut self, key: &str) {
        for kind in ["keyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": key}));
        }
    }

    fn resize(&mut self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // Waiting closes the pipe, which ends the browser.
        let _ = self.browser.wait();
    }
}
