//! What a test needs of a browser.

use serde_json::Value;

pub trait Driver {
    /// Loads a page anew, even if only its fragment is new.
    fn load(&mut self, url: &str);

    /// The value of a JavaScript expression, or of its promise.
    fn evaluate(&mut self, script: &str) -> Value;

    /// Moves the mouse to a point of the window, and perhaps clicks there.
    fn point_at(&mut self, point: [f64; 2], clicks: bool);

    /// Presses a key, such as `ArrowLeft`.
    fn press(&mut self, key: &str);

    fn resize(&mut self, width: u32, height: u32);
}
