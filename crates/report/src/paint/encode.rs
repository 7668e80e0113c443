//! Pixels as a PNG file.

use std::io::Write;

use png::{ColorType, Compression, Encoder, FilterType};

/// Takes the red, green and blue of some rows of pixels.
pub(super) type Rows<'a> = dyn FnMut(&[u8]) + 'a;

/// `fill` hands over all the rows, from the top.
pub(super) fn encode_png(
    (width, height): (usize, usize),
    fill: &mut dyn FnMut(&mut Rows),
) -> Vec<u8> {
    const VALID: &str = "the rows match the size, which is not zero";
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, width as u32, height as u32);
    encoder.set_color(ColorType::Rgb);
    encoder.set_compression(Compression::Fast);
    encoder.set_filter(FilterType::Up);
    let mut writer = encoder.write_header().expect(VALID);
    let mut stream = writer.stream_writer_with_size(1 << 15).expect(VALID);
    fill(&mut |rgb| stream.write_all(rgb).expect(VALID));
    stream.finish().expect(VALID);
    writer.finish().expect(VALID);
    bytes
}
