//! The codes of the vector instructions that templates are made of.
//!
//! A table has the code for 32-bit and for 64-bit lanes in 128 bits, then the same in 256 bits,
//! and then, for arithmetic, the same for one lane.

use fpverify_cfa::Format;
use iced_x86::Code::{self, *};

/// The code of a table for so many lanes of a format.
pub fn choose(table: &[Code], format: Format, lanes: u32) -> Code {
    let row = match lanes * format.width() {
        _ if lanes == 1 && table.len() == 6 => 2,
        bits => usize::from(bits > 128),
    };
    table[2 * row + usize::from(format.width() == 64)]
}

pub const ADD: [Code; 6] = [
    VEX_Vaddps_xmm_xmm_xmmm128,
    VEX_Vaddpd_xmm_xmm_xmmm128,
    VEX_Vaddps_ymm_ymm_ymmm256,
    VEX_Vaddpd_ymm_ymm_ymmm256,
    VEX_Vaddss_xmm_xmm_xmmm32,
    VEX_Vaddsd_xmm_xmm_xmmm64,
];
pub const SUB: [Code; 6] = [
    VEX_Vsubps_xmm_xmm_xmmm128,
    VEX_Vsubpd_xmm_xmm_xmmm128,
    VEX_Vsubps_ymm_ymm_ymmm256,
    VEX_Vsubpd_ymm_ymm_ymmm256,
    VEX_Vsubss_xmm_xmm_xmmm32,
    VEX_Vsubsd_xmm_xmm_xmmm64,
];
pub const MUL: [Code; 6] = [
    VEX_Vmulps_xmm_xmm_xmmm128,
    VEX_Vmulpd_xmm_xmm_xmmm128,
    VEX_Vmulps_ymm_ymm_ymmm256,
    VEX_Vmulpd_ymm_ymm_ymmm256,
    VEX_Vmulss_xmm_xmm_xmmm32,
    VEX_Vmulsd_xmm_xmm_xmmm64,
];
pub const DIV: [Code; 6] = [
    VEX_Vdivps_xmm_xmm_xmmm128,
    VEX_Vdivpd_xmm_xmm_xmmm128,
    VEX_Vdivps_ymm_ymm_ymmm256,
    VEX_Vdivpd_ymm_ymm_ymmm256,
    VEX_Vdivss_xmm_xmm_xmmm32,
    VEX_Vdivsd_xmm_xmm_xmmm64,
];
pub const FMADD: [Code; 6] = [
    VEX_Vfmadd213ps_xmm_xmm_xmmm128,
    VEX_Vfmadd213pd_xmm_xmm_xmmm128,
    VEX_Vfmadd213ps_ymm_ymm_ymmm256,
    VEX_Vfmadd213pd_ymm_ymm_ymmm256,
    VEX_Vfmadd213ss_xmm_xmm_xmmm32,
    VEX_Vfmadd213sd_xmm_xmm_xmmm64,
];
pub const FMSUB: [Code; 6] = [
    VEX_Vfmsub213ps_xmm_xmm_xmmm128,
    VEX_Vfmsub213pd_xmm_xmm_xmmm128,
    VEX_Vfmsub213ps_ymm_ymm_ymmm256,
    VEX_Vfmsub213pd_ymm_ymm_ymmm256,
    VEX_Vfmsub213ss_xmm_xmm_xmmm32,
    VEX_Vfmsub213sd_xmm_xmm_xmmm64,
];
pub const FNMADD: [Code; 6] = [
    VEX_Vfnmadd213ps_xmm_xmm_xmmm128,
    VEX_Vfnmadd213pd_xmm_xmm_xmmm128,
    VEX_Vfnmadd213ps_ymm_ymm_ymmm256,
    VEX_Vfnmadd213pd_ymm_ymm_ymmm256,
    VEX_Vfnmadd213ss_xmm_xmm_xmmm32,
    VEX_Vfnmadd213sd_xmm_xmm_xmmm64,
];
pub const SQRT: [Code; 6] = [
    VEX_Vsqrtps_xmm_xmmm128,
    VEX_Vsqrtpd_xmm_xmmm128,
    VEX_Vsqrtps_ymm_ymmm256,
    VEX_Vsqrtpd_ymm_ymmm256,
    VEX_Vsqrtss_xmm_xmm_xmmm32,
    VEX_Vsqrtsd_xmm_xmm_xmmm64,
];
pub const NARROW: [Code; 6] = [
    INVALID,
    VEX_Vcvtpd2ps_xmm_xmmm128,
    INVALID,
    VEX_Vcvtpd2ps_xmm_ymmm256,
    INVALID,
    VEX_Vcvtsd2ss_xmm_xmm_xmmm64,
];
pub const WIDEN: [Code; 4] = [
    INVALID,
    VEX_Vcvtps2pd_xmm_xmmm64,
    INVALID,
    VEX_Vcvtps2pd_ymm_xmmm128,
];
pub const ZERO_EXTEND: [Code; 4] = [
    INVALID,
    VEX_Vpmovzxdq_xmm_xmmm64,
    INVALID,
    VEX_Vpmovzxdq_ymm_xmmm128,
];
pub const MIN: [Code; 4] = [
    VEX_Vminps_xmm_xmm_xmmm128,
    VEX_Vminpd_xmm_xmm_xmmm128,
    VEX_Vminps_ymm_ymm_ymmm256,
    VEX_Vminpd_ymm_ymm_ymmm256,
];
pub const MAX: [Code; 4] = [
    VEX_Vmaxps_xmm_xmm_xmmm128,
    VEX_Vmaxpd_xmm_xmm_xmmm128,
    VEX_Vmaxps_ymm_ymm_ymmm256,
    VEX_Vmaxpd_ymm_ymm_ymmm256,
];
pub const AND: [Code; 4] = [
    VEX_Vandps_xmm_xmm_xmmm128,
    VEX_Vandpd_xmm_xmm_xmmm128,
    VEX_Vandps_ymm_ymm_ymmm256,
    VEX_Vandpd_ymm_ymm_ymmm256,
];
pub const OR: [Code; 4] = [
    VEX_Vorps_xmm_xmm_xmmm128,
    VEX_Vorpd_xmm_xmm_xmmm128,
    VEX_Vorps_ymm_ymm_ymmm256,
    VEX_Vorpd_ymm_ymm_ymmm256,
];
pub const XOR: [Code; 4] = [
    VEX_Vxorps_xmm_xmm_xmmm128,
    VEX_Vxorpd_xmm_xmm_xmmm128,
    VEX_Vxorps_ymm_ymm_ymmm256,
    VEX_Vxorpd_ymm_ymm_ymmm256,
];
pub const COMPARE: [Code; 4] = [
    VEX_Vcmpps_xmm_xmm_xmmm128_imm8,
    VEX_Vcmppd_xmm_xmm_xmmm128_imm8,
    VEX_Vcmpps_ymm_ymm_ymmm256_imm8,
    VEX_Vcmppd_ymm_ymm_ymmm256_imm8,
];
pub const SHUFFLE: [Code; 4] = [
    VEX_Vshufps_xmm_xmm_xmmm128_imm8,
    VEX_Vshufpd_xmm_xmm_xmmm128_imm8,
    VEX_Vshufps_ymm_ymm_ymmm256_imm8,
    VEX_Vshufpd_ymm_ymm_ymmm256_imm8,
];
pub const SELECT: [Code; 4] = [
    VEX_Vblendvps_xmm_xmm_xmmm128_xmm,
    VEX_Vblendvpd_xmm_xmm_xmmm128_xmm,
    VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
    VEX_Vblendvpd_ymm_ymm_ymmm256_ymm,
];
pub const INTEGER_ADD: [Code; 4] = [
    VEX_Vpaddd_xmm_xmm_xmmm128,
    VEX_Vpaddq_xmm_xmm_xmmm128,
    VEX_Vpaddd_ymm_ymm_ymmm256,
    VEX_Vpaddq_ymm_ymm_ymmm256,
];
pub const INTEGER_EQUAL: [Code; 4] = [
    VEX_Vpcmpeqd_xmm_xmm_xmmm128,
    VEX_Vpcmpeqq_xmm_xmm_xmmm128,
    VEX_Vpcmpeqd_ymm_ymm_ymmm256,
    VEX_Vpcmpeqq_ymm_ymm_ymmm256,
];
pub const PARTS_ADD: [Code; 4] = [
    VEX_Vpaddd_xmm_xmm_xmmm128,
    VEX_Vpaddd_xmm_xmm_xmmm128,
    VEX_Vpaddd_ymm_ymm_ymmm256,
    VEX_Vpaddd_ymm_ymm_ymmm256,
];
pub const PARTS_MUL: [Code; 4] = [
    VEX_Vpmulld_xmm_xmm_xmmm128,
    VEX_Vpmulld_xmm_xmm_xmmm128,
    VEX_Vpmulld_ymm_ymm_ymmm256,
    VEX_Vpmulld_ymm_ymm_ymmm256,
];
pub const PARTS_SHUFFLE: [Code; 4] = [
    VEX_Vpshufd_xmm_xmmm128_imm8,
    VEX_Vpshufd_xmm_xmmm128_imm8,
    VEX_Vpshufd_ymm_ymmm256_imm8,
    VEX_Vpshufd_ymm_ymmm256_imm8,
];
pub const SHIFT_RIGHT: [Code; 4] = [
    VEX_Vpsrld_xmm_xmm_imm8,
    VEX_Vpsrlq_xmm_xmm_imm8,
    VEX_Vpsrld_ymm_ymm_imm8,
    VEX_Vpsrlq_ymm_ymm_imm8,
];
pub const SHIFT_LEFT: [Code; 4] = [
    VEX_Vpslld_xmm_xmm_imm8,
    VEX_Vpsllq_xmm_xmm_imm8,
    VEX_Vpslld_ymm_ymm_imm8,
    VEX_Vpsllq_ymm_ymm_imm8,
];
pub const BROADCAST: [Code; 4] = [
    VEX_Vpbroadcastd_xmm_xmmm32,
    VEX_Vpbroadcastd_xmm_xmmm32,
    VEX_Vpbroadcastd_ymm_xmmm32,
    VEX_Vpbroadcastd_ymm_xmmm32,
];
pub const MOVE: [Code; 4] = [
    VEX_Vmovups_xmm_xmmm128,
    VEX_Vmovups_xmm_xmmm128,
    VEX_Vmovups_ymm_ymmm256,
    VEX_Vmovups_ymm_ymmm256,
];
pub const TEST: [Code; 4] = [
    VEX_Vptest_xmm_xmmm128,
    VEX_Vptest_xmm_xmmm128,
    VEX_Vptest_ymm_ymmm256,
    VEX_Vptest_ymm_ymmm256,
];

/// The predicates of [`COMPARE`]. Both are false for a NaN.
pub const EQUAL: u8 = 0;
pub const LESS: u8 = 17;

/// The codes that load and that store so many bytes of a vector register.
pub fn moves(bytes: u32) -> (Code, Code) {
    match bytes {
        4 => (VEX_Vmovd_xmm_rm32, VEX_Vmovd_rm32_xmm),
        8 => (VEX_Vmovq_xmm_rm64, VEX_Vmovq_rm64_xmm),
        16 => (VEX_Vmovups_xmm_xmmm128, VEX_Vmovups_xmmm128_xmm),
        32 => (VEX_Vmovups_ymm_ymmm256, VEX_Vmovups_ymmm256_ymm),
        _ => (EVEX_Vmovups_zmm_k1z_zmmm512, EVEX_Vmovups_zmmm512_k1z_zmm),
    }
}

/// The AVX-512 code that loads so many bytes under a mask, or that repeats one lane over them.
pub fn masked_load(format: Format, bytes: u32, repeats: bool) -> Code {
    let codes = match (bytes, repeats) {
        (..=8, _) => [EVEX_Vmovss_xmm_k1z_m32, EVEX_Vmovsd_xmm_k1z_m64],
        (16, false) => [EVEX_Vmovups_xmm_k1z_xmmm128, EVEX_Vmovupd_xmm_k1z_xmmm128],
        (32, false) => [EVEX_Vmovups_ymm_k1z_ymmm256, EVEX_Vmovupd_ymm_k1z_ymmm256],
        (_, false) => [EVEX_Vmovups_zmm_k1z_zmmm512, EVEX_Vmovupd_zmm_k1z_zmmm512],
        (16, true) => [
            EVEX_Vbroadcastss_xmm_k1z_xmmm32,
            EVEX_Vmovddup_xmm_k1z_xmmm64,
        ],
        (32, true) => [
            EVEX_Vbroadcastss_ymm_k1z_xmmm32,
            EVEX_Vbroadcastsd_ymm_k1z_xmmm64,
        ],
        (_, true) => [
            EVEX_Vbroadcastss_zmm_k1z_xmmm32,
            EVEX_Vbroadcastsd_zmm_k1z_xmmm64,
        ],
    };
    codes[usize::from(format.width() == 64)]
}
