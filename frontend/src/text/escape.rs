//! The escape sequences of quoted literals.

/// The code units of a quoted literal, each `width` bits wide. None if an escape is malformed.
pub(crate) fn unescape(literal: &[u8], width: u8) -> Option<Vec<u32>> {
    let opening = literal
        .iter()
        .position(|byte| matches!(byte, b'"' | b'\''))?;
    let mut rest = literal.get(opening + 1..literal.len() - 1)?;
    let mut units = Vec::with_capacity(rest.len() + 1);
    let push_character = |units: &mut Vec<u32>, character: char| match width {
        8 => units.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
        16 => units.extend(
            character
                .encode_utf16(&mut [0; 2])
                .iter()
                .map(|&unit| u32::from(unit)),
        ),
        _ => units.push(character.into()),
    };
    while !rest.is_empty() {
        let plain = rest
            .iter()
            .position(|&byte| byte == b'\\')
            .unwrap_or(rest.len());
        if width == 8 {
            units.extend(rest[..plain].iter().map(|&byte| u32::from(byte)));
        } else {
            let text = std::str::from_utf8(&rest[..plain]).ok()?;
            text.chars()
                .for_each(|character| push_character(&mut units, character));
        }
        let Some(escape) = rest.get(plain + 1..) else {
            break;
        };
        let (skipped, radix, most) = match escape.first()? {
            b'0'..=b'7' => (0, 8, 3),
            b'x' => (1, 16, usize::MAX),
            b'u' => (1, 16, 4),
            b'U' => (1, 16, 8),
            &letter => {
                let position = b"abtnvfr".iter().position(|&known| known == letter);
                let other = if matches!(letter, b'e' | b'E') {
                    27
                } else {
                    letter.into()
                };
                units.push(position.map_or(other, |position| position as u32 + 7));
                rest = &escape[1..];
                continue;
            }
        };
        let digits = escape[skipped..]
            .iter()
            .take(most)
            .map_while(|&byte| char::from(byte).to_digit(radix));
        let (count, code) = digits.fold((0, 0u32), |(count, code), digit| {
            (count + 1, code.wrapping_mul(radix) | digit)
        });
        match escape[0] {
            b'u' | b'U' => {
                push_character(&mut units, char::from_u32(code).filter(|_| count == most)?)
            }
            _ if count == 0 => return None,
            _ => units.push(code & u32::MAX >> (32 - width)),
        }
        rest = &escape[skipped + count..];
    }
    Some(units)
}
