use super::*;

/// The answers are those of the patterns in GCC 12's arm.md, vfp.md, neon.md and mve.md.
#[test]
fn t32_instructions_have_the_types_that_gcc_gives_them() {
    for (opcode, asm, expected) in [
        ("t2ADDrs", "add.w r0, r1, r2, lsl #1", "alu_shift_imm_lsl_1to4"),
        ("t2ADDrr", "addhs.w r0, r1, r2", "alu_sreg"),
        ("t2ADDrr", "adds.w r0, r1, r2", "alus_sreg"),
        ("t2Bcc", "bls.w #8", "branch"),
        ("t2MLS", "mls r0, r1, r2, r3", "mla"),
        ("t2SMLALBB", "smlalbb r0, r1, r2, r3", "smlalxy"),
        ("t2LDRSHi12", "ldrsh.w r0, [r1]", "load_byte"),
        ("t2LDMIA", "ldm.w r0, {r1, r2}", "load_8"),
        ("VMOVRRD", "vmov r0, r1, d0", "f_mrrc"),
        ("VFMAD", "vfma.f64 d0, d1, d2", "ffmad"),
        ("VMLAS", "vmlaeq.f32 s0, s1, s2", "fmacs"),
        ("VMLAfd", "vmla.f32 d0, d1, d2", "neon_fp_mla_s"),
        ("VADDv4i32", "vadd.i32 q0, q1, q2", "neon_add_q"),
        ("MVE_VADDi32", "vadd.i32 q0, q1, q2", "mve_move"),
        ("MVE_VLDRWU32", "vldrw.u32 q0, [r0]", "mve_load"),
    ] {
        assert_eq!(of(InstructionSet::T32, opcode, asm), Ok(expected), "{asm}");
    }
}

/// The answers are those of the patterns in GCC 12's aarch64.md and aarch64-simd.md.
#[test]
fn a64_instructions_have_the_types_that_gcc_gives_them() {
    for (asm, expected) in [
        ("add x0, x1, #1", "alu_imm"),
        ("add x0, x1, x2", "alu_sreg"),
        ("add x0, x1, x2, lsl #4", "alu_shift_imm_lsl_1to4"),
        ("add x0, x1, x2, lsl #5", "alu_shift_imm_other"),
        ("add x0, x1, #1, lsl #12", "alu_imm"),
        ("cmp w0, w1, sxtb", "alus_ext"),
        ("add d0, d1, d2", "neon_add"),
        ("lsr x0, x1, #3", "bfx"),
        ("madd x0, x1, x2, x3", "mla"),
        ("umulh x0, x1, x2", "umull"),
        ("ldp x0, x1, [x2]", "load_16"),
        ("ldrb w0, [x1]", "load_4"),
        ("str d0, [x1]", "f_stored"),
        ("fmadd h0, h1, h2, h3", "fmacs"),
        ("fcvtzs x0, d1", "f_cvtf2i"),
        ("fcvtzs v0.2d, v1.2d", "neon_fp_to_int_d_q"),
        ("fmla v0.4s, v1.4s, v2.s[0]", "neon_fp_mla_s_scalar_q"),
        ("smlal2 v0.4s, v1.8h, v2.h[0]", "neon_mla_h_scalar_long"),
        ("ld1 { v0.8b, v1.8b, v2.8b }, [x0], x1", "neon_load1_3reg"),
        ("ld4 { v0.4s, v1.4s, v2.4s, v3.4s }, [x0]", "neon_load4_4reg_q"),
        ("pmull2 v0.1q, v1.2d, v2.2d", "crypto_pmull"),
    ] {
        assert_eq!(of(InstructionSet::A64, "", asm), Ok(expected), "{asm}");
    }
    let sve = of(InstructionSet::A64, "", "add z0.s, z1.s, z2.s");
    assert_eq!(sve, Err("GCC 12 gives SVE and SME instructions no type"));
}
