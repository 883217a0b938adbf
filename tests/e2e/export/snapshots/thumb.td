// bb-cortex-a57: a scheduling model for LLVM
//
// Core: cortex-a57, T32; timing: model (LLVM VERSION's pipeline model, not a measurement)
// Instruction set: T32
// Exported by barebench VERSION, from a campaign of barebench VERSION with 9 forms.
// Opcodes are named as in LLVM VERSION.
// Include this file after ARM.td.

def BbCortexA57Model : SchedMachineModel {
  let IssueWidth = 3;           // Inferred from mixes.
  let MicroOpBufferSize = 128;  // Inferred, in instructions.
  let LoadLatency = 4;          // From a chain of plain loads.
  let MispredictPenalty = 10;   // Assumed: see `probe` or --mispredict-penalty.
  let CompleteModel = 0;        // What was not measured is listed last.
}

let SchedModel = BbCortexA57Model in {

// -----------------------------------------------------------------------------
// Resources

// Units named for a kind of instruction are stand-ins, for forms whose pipes
// `measure --pipeline` has not inferred. They give each form the throughput
// that it has alone. Which forms share one is assumed.

def BbCortexA57UnitInt1 : ProcResource<1>;
def BbCortexA57UnitInt2 : ProcResource<2>;
def BbCortexA57UnitLoad1 : ProcResource<1>;
def BbCortexA57UnitVec2 : ProcResource<2>;

// -----------------------------------------------------------------------------
// Writes

// A name gives the latency, the cycles on each resource, the micro-ops if not
// one, and a form if reads name the write. About marks an estimate or an upper
// bound. Untimed has no result that could be timed, so its latency is LLVM's
// default, assumed. Micro-ops that the target did not count are assumed to be
// one.

def BbCortexA57Write_1c_1Int2 : SchedWriteRes<[BbCortexA57UnitInt2]> {
  let Latency = 1;
}
def BbCortexA57Write_About1c : SchedWriteRes<[]> {
  let Latency = 1;
  let NumMicroOps = 0;
}
def BbCortexA57Write_About1c_2Load1_4u : SchedWriteRes<[BbCortexA57UnitLoad1]> {
  let Latency = 1;
  let NumMicroOps = 4;
  let ReleaseAtCycles = [2];
}
def BbCortexA57Write_2c_1Int1 : SchedWriteRes<[BbCortexA57UnitInt1]> {
  let Latency = 2;
}
def BbCortexA57Write_3c_1Int1_t2MLA : SchedWriteRes<[BbCortexA57UnitInt1]> {
  let Latency = 3;
}
def BbCortexA57Write_3c_1Vec2 : SchedWriteRes<[BbCortexA57UnitVec2]> {
  let Latency = 3;
}
def BbCortexA57Write_4c : SchedWriteRes<[]> {
  let Latency = 4;
  let NumMicroOps = 0;
}
def BbCortexA57Write_4c_2Int1_2u : SchedWriteRes<[BbCortexA57UnitInt1]> {
  let Latency = 4;
  let NumMicroOps = 2;
  let ReleaseAtCycles = [2];
}
def BbCortexA57Write_4c_1Load1 : SchedWriteRes<[BbCortexA57UnitLoad1]> {
  let Latency = 4;
}
def BbCortexA57Write_9c_1Vec2_VMLAS : SchedWriteRes<[BbCortexA57UnitVec2]> {
  let Latency = 9;
}

// -----------------------------------------------------------------------------
// Forwarding

// A read's name gives its advance, and the first form that has it.

def BbCortexA57Read_2c_t2MLA : SchedReadAdvance<2,
    [BbCortexA57Write_3c_1Int1_t2MLA]>;
def BbCortexA57Read_5c_VMLAS : SchedReadAdvance<5,
    [BbCortexA57Write_9c_1Vec2_VMLAS]>;

// -----------------------------------------------------------------------------
// Generic classes

// Only what has no InstRW below gets these. Those that pseudo-instructions need
// are assumed to cost what the form beside them does. The rest are not guessed.

def : SchedAlias<WriteALU, BbCortexA57Write_1c_1Int2>; // t2ADDrr
def : SchedAlias<WriteLd, BbCortexA57Write_4c_1Load1>; // t2LDRi12
def : InstRW<[WriteALU], (instrs COPY)>;

foreach write = [WriteALUsi, WriteALUsr, WriteALUSsr, WriteCMP, WriteCMPsi,
    WriteCMPsr, WriteMUL16, WriteMUL32, WriteMUL64Lo, WriteMUL64Hi, WriteMAC16,
    WriteMAC32, WriteMAC64Lo, WriteMAC64Hi, WriteDIV, WritePreLd, WriteST,
    WriteBrL, WriteBrTbl, WriteNoop, WriteFPCVT, WriteFPMOV, WriteFPALU32,
    WriteFPALU64, WriteFPMUL32, WriteFPMUL64, WriteFPMAC32, WriteFPMAC64,
    WriteFPDIV32, WriteFPDIV64, WriteFPSQRT32, WriteFPSQRT64, WriteVLD1,
    WriteVLD2, WriteVLD3, WriteVLD4, WriteVST1, WriteVST2, WriteVST3, WriteVST4,
    WriteBr] in
  def : WriteRes<write, []> { let Unsupported = 1; }

foreach read = [ReadALU, ReadALUsr, ReadMUL, ReadMAC, ReadFPMUL, ReadFPMAC] in
  def : ReadAdvance<read, 0>;

// -----------------------------------------------------------------------------
// Arithmetic and logical instructions

// add.w
def : InstRW<[BbCortexA57Write_1c_1Int2], (instrs t2ADDrr)>;

// add.w
def : InstRW<[BbCortexA57Write_2c_1Int1], (instrs t2ADDrs)>;

// adds
def : InstRW<[BbCortexA57Write_1c_1Int2, BbCortexA57Write_About1c],
             (instrs tADDrr)>;

// -----------------------------------------------------------------------------
// Divide and multiply instructions

// mla
def : InstRW<[BbCortexA57Write_3c_1Int1_t2MLA, ReadDefault, ReadDefault,
              BbCortexA57Read_2c_t2MLA],
             (instrs t2MLA)>;

// umull
// Warning: the high half of a product shrinks to zero along its chain, which
// some multipliers run faster; `--values` holds its operands.
def : InstRW<[BbCortexA57Write_4c_2Int1_2u, BbCortexA57Write_4c],
             (instrs t2UMULL)>;

// -----------------------------------------------------------------------------
// Load instructions

// ldm.w
// Not modelled: inverse throughput 6 with 6 registers.
// Not modelled: inverse throughput 8 with 8 registers.
// Not modelled: latency 4 and inverse throughput 4 with 4 registers.
def : InstRW<[BbCortexA57Write_About1c_2Load1_4u], (instrs t2LDMIA_UPD)>;

// ldr.w
def : InstRW<[BbCortexA57Write_4c_1Load1], (instrs t2LDRi12)>;

// -----------------------------------------------------------------------------
// FP data processing instructions

// vmla.f32
def : InstRW<[BbCortexA57Write_9c_1Vec2_VMLAS, BbCortexA57Read_5c_VMLAS],
             (instrs VMLAS)>;

// -----------------------------------------------------------------------------
// ASIMD integer instructions

// vadd.i32
def : InstRW<[BbCortexA57Write_3c_1Vec2], (instrs VADDv4i32)>;

} // SchedModel = BbCortexA57Model

// -----------------------------------------------------------------------------
// Processor

// These are the main features that the timed forms prove. It may have more.
def : ProcessorModel<"bb-cortex-a57", BbCortexA57Model, [FeatureThumb2,
    FeatureVFP2_SP, FeatureNEON]>;
