//! Finds where each token of the preprocessor's output was written.
//!
//! The output gives files and lines but no columns, so each of its lines is matched against the
//! tokens of the original. What a macro made takes the place of the macro's use, except for its
//! arguments. Only places depend on this matching, never meaning.

use super::lex::{Provenance, Token, TokenKind, lex};
use super::{read_header, unescape};
use crate::Error;
use fpverify_cfa::{FileId, Sources};
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// How many tokens after a macro must match to show where its expansion ends.
const LOOKAHEAD: usize = 8;
/// How far the search for a token within a macro's arguments goes.
const ARGUMENT_WINDOW: usize = 128;
/// How many macros in a row are told apart from what follows them.
const ADJACENT_MACROS: usize = 4;

/// A stretch of output that comes from one inclusion of a file.
struct Inclusion {
    path: PathBuf,
    is_system: bool,
    /// Positions in the output.
    tokens: Vec<usize>,
}

pub(super) fn realign<'a>(
    output: &'a [u8],
    main: FileId,
    written: &[Token],
    sources: &mut Sources,
) -> Result<Vec<Token<'a>>, Error> {
    let (mut tokens, inclusions) = follow_markers(output, main);
    let mut files: FxHashMap<_, _> = sources
        .entries()
        .map(|(id, file)| (file.path.clone(), id))
        .collect();
    for (index, inclusion) in inclusions.into_iter().enumerate() {
        let Inclusion {
            path,
            is_system,
            tokens: positions,
        } = inclusion;
        if positions.is_empty() {
            continue;
        }
        let file = match files.get(&path) {
            _ if index == 0 => main,
            Some(&file) => file,
            None => {
                let file = sources.push(read_header(path.clone())?);
                files.insert(path, file);
                file
            }
        };
        let source = &sources[file];
        let mut own: Vec<Token> = positions.iter().map(|&position| tokens[position]).collect();
        for token in &mut own {
            let line = source
                .line_starts()
                .get(token.line.saturating_sub(1) as usize);
            let start = line.copied().unwrap_or(0);
            *token = Token {
                file,
                start,
                end: start,
                in_system_header: is_system,
                extent: [start, start],
                ..*token
            };
        }
        if index == 0 {
            align(&mut own, written);
        } else if !is_system {
            align(&mut own, &lex(&source.text, file));
        }
        positions
            .into_iter()
            .zip(own)
            .for_each(|(position, token)| tokens[position] = token);
    }
    tokens.extend(written.last().map(|end| Token { text: b"", ..*end }));
    Ok(tokens)
}

/// The tokens without line markers, each with the line that they state. The main file comes first.
fn follow_markers(output: &[u8], main: FileId) -> (Vec<Token<'_>>, Vec<Inclusion>) {
    let mut inclusions = vec![Inclusion {
        path: PathBuf::new(),
        is_system: false,
        tokens: vec![],
    }];
    let mut open = vec![0];
    let mut shift = 0u32;
    let mut tokens = lex(output, main);
    let mut kept = 0;
    tokens.pop();
    tokens.retain_mut(|token| {
        if token.kind == TokenKind::Directive
            && let [number, name, flags @ ..] = &token.directive_words()[..]
            && let Ok(line) = number.spelling().parse::<u32>()
        {
            let has = |flag: &[u8]| flags.iter().any(|token| token.text == flag);
            shift = line.wrapping_sub(token.line + 1);
            if has(b"1") {
                let path = unquote(name.text);
                open.push(inclusions.len());
                inclusions.push(Inclusion {
                    path,
                    is_system: has(b"3"),
                    tokens: vec![],
                });
            } else if has(b"2") && open.len() > 1 {
                open.pop();
            }
            return false;
        }
        token.line = token.line.wrapping_add(shift);
        inclusions[open[open.len() - 1]].tokens.push(kept);
        kept += 1;
        true
    });
    (tokens, inclusions)
}

fn unquote(name: &[u8]) -> PathBuf {
    let units = unescape(name, 8).unwrap_or_default();
    OsString::from_vec(units.into_iter().map(|unit| unit as u8).collect()).into()
}

/// The headers that the output has entered, except for the system's.
pub(super) fn users_headers(output: &[u8]) -> impl Iterator<Item = PathBuf> {
    let entered = memchr::memmem::find_iter(output, b"\" 1\n").filter_map(|end| {
        let start = memchr::memrchr(b'\n', &output[..end])?;
        output[start..=end].strip_prefix(b"\n# 1 ")
    });
    entered.map(unquote)
}

fn align(output: &mut [Token], written: &[Token]) {
    let written: Vec<Token> = written
        .iter()
        .filter(|token| token.kind != TokenKind::Directive)
        .copied()
        .collect();
    let closers = closing_parentheses(&written);
    let mut next = 0;
    for mut line in output.chunk_by_mut(|a, b| a.line == b.line) {
        if line[0].kind == TokenKind::Directive {
            continue;
        }
        // A wrong guess about an earlier line must not take the tokens of this one with it.
        if written[next].line != line[0].line {
            next = written
                .partition_point(|token| token.line < line[0].line)
                .min(written.len() - 1);
        }
        while !line.is_empty() && written[next].kind != TokenKind::End {
            let (made, used) = if line[0].text == written[next].text {
                (1, 1)
            } else {
                expansion(line, &written[next..], |open| {
                    // The output has a whole expansion on one line. So a parenthesis that stays
                    // open there follows a macro without parameters, and is no part of its use.
                    let is_own = |&at: &usize| written[at].line == line[0].line || is_closed(line);
                    closers[next + open].filter(is_own).map(|at| at - next)
                })
            };
            let (expanded, rest) = line.split_at_mut(made);
            place_expansion(expanded, &written[next..next + used]);
            (line, next) = (rest, next + used);
        }
    }
}

fn is_closed(line: &[Token]) -> bool {
    let count = |text: &[u8]| line.iter().filter(|token| token.text == text).count();
    count(b"(") <= count(b")")
}

/// For each opening parenthesis, the position of its partner.
fn closing_parentheses(tokens: &[Token]) -> Vec<Option<usize>> {
    let mut closers = vec![None; tokens.len()];
    let mut open = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        if token.text == b"(" {
            open.push(position);
        } else if token.text == b")"
            && let Some(opener) = open.pop()
        {
            closers[opener] = Some(position);
        }
    }
    closers
}

/// How many tokens of `line` the macro at the start of `written` made, and how many its use spans.
fn expansion(
    line: &[Token],
    written: &[Token],
    closer: impl Fn(usize) -> Option<usize>,
) -> (usize, usize) {
    let mut used = 0;
    for _ in 0..ADJACENT_MACROS {
        used = closer(used + 1).unwrap_or(used) + 1;
        if written[used].line > written[used - 1].line {
            break;
        }
        let mut depth = 0;
        for (made, token) in line.iter().enumerate() {
            if depth <= 0 && resumes(&line[made..], &written[used..]) {
                return (made, used);
            }
            match token.text {
                b"(" | b"[" | b"{" => depth += 1,
                b")" | b"]" | b"}" => depth -= 1,
                _ => {}
            }
        }
        if written[used].kind != TokenKind::Word {
            break;
        }
    }
    (line.len(), used)
}

/// Whether the output goes on as the original does, up to the next macro or the end of the line.
fn resumes(line: &[Token], written: &[Token]) -> bool {
    let same = line
        .iter()
        .zip(written)
        .take(LOOKAHEAD)
        .take_while(|(a, b)| a.text == b.text);
    let same = same.count();
    let original = &written[same];
    let both_end = same == line.len() && original.line > line[0].line;
    same == LOOKAHEAD || same > 0 && (both_end || original.kind == TokenKind::Word)
}

fn place_expansion(made: &mut [Token], used: &[Token]) {
    let is_unchanged = matches!((&*made, used), ([made], [used]) if made.text == used.text);
    for token in made.iter_mut() {
        (token.start, token.end) = (used[0].start, used[used.len() - 1].end);
        token.extent = [token.start, token.end];
        if !is_unchanged {
            token.provenance = Provenance::MacroBody;
        }
    }
    let [_, _, arguments @ .., _] = used else {
        return;
    };
    let (mut position, mut settled, mut cursor) = (0, 0, 0);
    while position < made.len() {
        // Names and literals anchor a match, which then grows both ways over punctuation.
        let anchor = made[position];
        let candidates = (0..arguments.len().min(ARGUMENT_WINDOW))
            .map(|step| (cursor + step) % arguments.len())
            .filter(|&at| {
                anchor.kind != TokenKind::Punctuator && arguments[at].text == anchor.text
            });
        let same = |(a, b): &(&Token, &Token)| a.text == b.text && b.text != b",";
        let run = |at: usize| {
            made[position..]
                .iter()
                .zip(&arguments[at..])
                .take_while(same)
                .count()
        };
        let Some(at) = candidates.rev().max_by_key(|&at| run(at)) else {
            position += 1;
            continue;
        };
        let after = run(at);
        let earlier = made[settled..position]
            .iter()
            .rev()
            .zip(arguments[..at].iter().rev());
        let before = earlier.take_while(same).count();
        let matched = made[position - before..position + after].iter_mut();
        for (token, own) in matched.zip(&arguments[at - before..]) {
            (token.start, token.end) = (own.start, own.end);
            token.provenance = Provenance::MacroArgument;
        }
        // A name beside the match that the output lacks is a macro, and made the group that is there.
        let (start, end) = (position - before, position + after);
        let is_macro =
            |own: &&Token| own.kind == TokenKind::Word && made.iter().all(|it| it.text != own.text);
        let left = arguments[..at - before].last().filter(is_macro);
        let right = arguments.get(at + after).filter(is_macro);
        if let Some(name) = left {
            let length = group_length(made[settled..start].iter().rev(), b")", b"(");
            place_group(&mut made[start - length..start], name);
        }
        if let Some(name) = right {
            let length = group_length(made[end..].iter(), b"(", b")");
            place_group(&mut made[end..end + length], name);
        }
        position = end;
        (settled, cursor) = (position, at + after);
    }
}

/// How many tokens the parenthesized group at the start has, or 0 if there is none.
fn group_length<'t, 'a: 't>(
    tokens: impl Iterator<Item = &'t Token<'a>>,
    open: &[u8],
    close: &[u8],
) -> usize {
    let mut depth = 0;
    for (at, token) in tokens.enumerate() {
        depth += i32::from(token.text == open) - i32::from(token.text == close);
        if depth <= 0 {
            return if at == 0 { 0 } else { at + 1 };
        }
    }
    0
}

fn place_group(group: &mut [Token], name: &Token) {
    for token in group {
        (token.start, token.end) = (name.start, name.end);
    }
}
