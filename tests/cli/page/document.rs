//! A page as a document: its address, its patch, printing, and the keyboard's focus.

use super::report;
use crate::browser::Page;
use crate::schema::DRIFT;
use crate::support::{Project, run_in};
use std::process::Command;

#[test]
fn the_address_holds_the_place_and_printing_shows_everything() {
    let project = Project::new(DRIFT);
    for mut page in Page::in_each_browser(&report(&project, "a.c", 1)) {
        page.assert_legible();
        page.click(".fault:nth-of-type(2) > summary");
        page.click(".fault[open] .to-trace");
        let is_focused =
            "document.activeElement !== document.body && document.activeElement.checkVisibility()";
        assert_eq!(page.evaluate(is_focused), true);
        // Some steps have no variable in scope.
        page.press("End");
        for control in ["#stack button", "#variables button"] {
            page.click(control);
            page.press("ArrowLeft");
            assert_eq!(page.evaluate(is_focused), true, "{control}");
        }
        page.assert_legible();
        let position = page.text("#position");
        page.click("[aria-controls=flow]");
        page.assert_legible();
        page.back();
        assert_eq!(page.text("#position"), position);
        page.reload();
        assert_eq!(page.text("#position"), position);
        page.click("[aria-controls=faults]");
        assert_eq!(page.text(".fault[open] .rank"), "2");

        page.print();
        page.assert_shows(".fault[open] .rank", &["12"]);
        for (panel, part) in [
            ("#rows", "return sum"),
            ("#abstract", "sum >="),
            ("#details", "fpverify a.c"),
        ] {
            page.assert_shows(panel, &[part]);
        }
        let clipped = "[...document.querySelectorAll('main *')].filter(it => getComputedStyle(it).overflowY === 'auto' && it.scrollHeight > it.clientHeight + 1).length";
        assert_eq!(page.evaluate(clipped), 0);
    }
}

#[test]
fn the_patch_applies_however_the_file_is_saved_and_wherever_it_is() {
    let project = Project::new("");
    let (folder, source) = (
        project.folder(),
        format!("#include \"prelude.h\"\n{DRIFT}\n"),
    );
    std::fs::create_dir(folder.join("build")).unwrap();
    let latin = source.replace("sum = 0;", "sum = 0; // ~");
    let latin = latin
        .bytes()
        .map(|it| if it == b'~' { 0xb5 } else { it })
        .collect();
    let cases: [(&str, &str, Vec<u8>); 3] = [
        (".", "build/../crlf.c", source.replace('\n', "\r\n").into()),
        (".", "latin.c", latin),
        ("build", "../up.c", source.clone().into()),
    ];
    let file = |(here, name, _): &(&str, &str, _)| folder.join(here).join(name);
    for case @ (here, name, text) in &cases {
        std::fs::write(file(case), text).unwrap();
        let options = format!("{name} --report {name}.html --localize-time 600 --timeout 900");
        assert_eq!(run_in(&folder.join(here), &options).code, 1);
    }
    for mut page in Page::in_each_browser(&folder.join("up.c.html")) {
        for case @ (here, name, text) in &cases {
            page.visit(&file(case).with_extension("c.html"));
            let patch: Vec<u8> = if str::from_utf8(text).is_ok() {
                page.evaluate(
                    "(Object.defineProperty(navigator, 'clipboard', {value: undefined}),
                      window.addEventListener('copy', it => window.copied = it.clipboardData.getData('text/plain')))",
                );
                page.click(".copy");
                assert_eq!(page.text(".fault[open] .copy"), "Copied");
                page.evaluate("window.copied").as_str().unwrap().into()
            } else {
                assert_eq!(page.text(".fault[open] .copy"), "");
                let address = page.evaluate("document.querySelector('.patch a').href");
                let (_, escaped) = address.as_str().unwrap().split_once(',').unwrap();
                percent_encoding::percent_decode_str(escaped).collect()
            };
            std::fs::write(file(case), text).unwrap();
            std::fs::write(folder.join("fix"), patch).unwrap();
            let mut shell = Command::new("sh");
            shell
                .args(["-c", &page.text(".fault[open] .patch code")])
                .current_dir(folder.join(here));
            let output = shell
                .stdin(std::fs::File::open(folder.join("fix")).unwrap())
                .output()
                .unwrap();
            assert!(output.status.success(), "{name}: {output:?}");
            let mended = std::fs::read(file(case)).unwrap();
            assert_eq!(
                mended.len(),
                text.len() + "double".len() - "float".len(),
                "{name}"
            );
        }
    }
}
