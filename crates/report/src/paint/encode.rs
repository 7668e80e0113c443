//! Pixels as a PNG file.

use png::{ColorType, Compression, Encoder, FilterType};

/// `pixels` holds the red, green, blue and opacity of each row in turn, from the top.
pub(super) fn encode_png(pixels: &[[u8; 4]], width: usize, compression: Compression) -> Vec<u8> {
    const VALID: &str = "whole rows, and at least one pixel";
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, width as u32, (pixels.len() / width) as u32);
    encoder.set_color(ColorType::Rgba);
    encoder.set_compression(compression);
    encoder.set_filter(FilterType::Up);
    let mut writer = encoder.write_header().expect(VALID);
    writer.write_image_data(pixels.as_flattened()).expect(VALID);
    writer.finish().expect(VALID);
    bytes
}
