// bb-cortex-a55: a scheduling model for LLVM
//
// Core: cortex-a55; timing: model (LLVM VERSION's pipeline model, not a measurement)
// Instruction set: A64
// Exported by barebench VERSION, from a campaign of barebench VERSION with 14 forms.
// Opcodes are named as in LLVM VERSION.
// Include this file after AArch64.td.

def BbCortexA55Model : SchedMachineModel {
  let IssueWidth = 2;           // Inferred from mixes.
  let MicroOpBufferSize = 0;    // Inferred: the core is in-order.
  let LoadLatency = 3;          // From a chain of plain loads.
  let MispredictPenalty = 10;   // Assumed: see `probe` or --mispredict-penalty.
  let CompleteModel = 0;        // What was not measured is listed last.
}

let SchedModel = BbCortexA55Model in {

// -----------------------------------------------------------------------------
// Resources

// Units named for a kind of instruction are stand-ins, for forms whose pipes
// `measure --pipeline` has not inferred. They give each form the throughput
// that it has alone. Which forms share one is assumed.

let BufferSize = 0 in {
def BbCortexA55UnitInt1 : ProcResource<1>;
def BbCortexA55UnitInt2 : ProcResource<2>;
def BbCortexA55UnitLoad1 : ProcResource<1>;
def BbCortexA55UnitSlowInt1 : ProcResource<1>;
def BbCortexA55UnitSlowLoad1 : ProcResource<1>;
def BbCortexA55UnitSlowVec1 : ProcResource<1>;
def BbCortexA55UnitStore1 : ProcResource<1>;
def BbCortexA55UnitVec2 : ProcResource<2>;
}

// -----------------------------------------------------------------------------
// Writes

// A name gives the latency, the cycles on each resource, the micro-ops if not
// one, and a form if reads name the write. About marks an estimate or an upper
// bound. Untimed has no result that could be timed, so its latency is LLVM's
// default, assumed. Micro-ops that the target did not count are assumed to be
// one.

def BbCortexA55Write_Untimed_1Int2 : SchedWriteRes<[BbCortexA55UnitInt2]>;
def BbCortexA55Write_1c_1Int2 : SchedWriteRes<[BbCortexA55UnitInt2]> {
  let Latency = 1;
}
def BbCortexA55Write_1c_1Store1_2u : SchedWriteRes<[BbCortexA55UnitStore1]> {
  let Latency = 1;
  let NumMicroOps = 2;
}
def BbCortexA55Write_2c_1Int2_ADDXrs : SchedWriteRes<[BbCortexA55UnitInt2]> {
  let Latency = 2;
}
def BbCortexA55Write_3c_1Int1_MADDWrrr : SchedWriteRes<[BbCortexA55UnitInt1]> {
  let Latency = 3;
}
def BbCortexA55Write_3c_1Load1 : SchedWriteRes<[BbCortexA55UnitLoad1]> {
  let Latency = 3;
}
def BbCortexA55Write_4c : SchedWriteRes<[]> {
  let Latency = 4;
  let NumMicroOps = 0;
}
def BbCortexA55Write_4c_1Vec2 : SchedWriteRes<[BbCortexA55UnitVec2]> {
  let Latency = 4;
}
def BbCortexA55Write_5c_2Load1_2u : SchedWriteRes<[BbCortexA55UnitLoad1]> {
  let Latency = 5;
  let NumMicroOps = 2;
  let ReleaseAtCycles = [2];
}
def BbCortexA55Write_About7c_4SlowLoad1 : SchedWriteRes<[BbCortexA55UnitSlowLoad1]> {
  let Latency = 7;
  let ReleaseAtCycles = [4];
}
def BbCortexA55Write_About8c_8SlowInt1 : SchedWriteRes<[BbCortexA55UnitSlowInt1]> {
  let Latency = 8;
  let ReleaseAtCycles = [8];
}
def BbCortexA55Write_22c_19SlowVec1 : SchedWriteRes<[BbCortexA55UnitSlowVec1]> {
  let Latency = 22;
  let ReleaseAtCycles = [19];
}

// -----------------------------------------------------------------------------
// Forwarding

// A read's name gives its advance, and the first form that has it.

def BbCortexA55Read_1c_ADDXrs : SchedReadAdvance<1,
    [BbCortexA55Write_2c_1Int2_ADDXrs]>;
def BbCortexA55Read_1c_MADDWrrr : SchedReadAdvance<1,
    [BbCortexA55Write_3c_1Int1_MADDWrrr]>;

// -----------------------------------------------------------------------------
// Generic classes

// Only what has no InstRW below gets these. Those that pseudo-instructions need
// are assumed to cost what the form beside them does. The rest are not guessed.

def : SchedAlias<WriteI, BbCortexA55Write_1c_1Int2>; // ADDXrs
def : SchedAlias<WriteImm, BbCortexA55Write_Untimed_1Int2>; // MOVZXi
def : SchedAlias<WriteAdr, BbCortexA55Write_1c_1Int2>; // ADDXri
def : SchedAlias<WriteLD, BbCortexA55Write_3c_1Load1>; // LDRXui
def : InstRW<[WriteI], (instrs COPY)>;

foreach write = [WriteISReg, WriteIEReg, WriteExtr, WriteIS, WriteID32,
    WriteID64, WriteIM32, WriteIM64, WriteSTP, WriteLDIdx, WriteSTIdx,
    WriteLDHi, WriteBarrier, WriteHint, WriteFCmp, WriteFCvt, WriteFCopy,
    WriteFImm, WriteFMul, WriteFDiv, WriteVLD, WriteVST, WriteAtomic, WriteST,
    WriteSys, WriteBr, WriteBrReg, WriteF, WriteVd, WriteVq] in
  def : WriteRes<write, []> { let Unsupported = 1; }

foreach read = [ReadI, ReadISReg, ReadIEReg, ReadExtrHi, ReadID, ReadIM,
    ReadIMA, ReadST, ReadAdrBase, ReadVLD] in
  def : ReadAdvance<read, 0>;

// -----------------------------------------------------------------------------
// Arithmetic and logical instructions

// add
def : InstRW<[BbCortexA55Write_1c_1Int2], (instrs ADDXri)>;

// add
def BbCortexA55IsLsl1OrLsl4OrLsl5OrLsr1OrAsr1 : MCSchedPredicate<CheckAny<[
    CheckAll<[CheckShiftLSL, CheckShiftBy1]>,
    CheckAll<[CheckShiftLSL, CheckAny<[CheckShiftBy2, CheckShiftBy3,
      CheckShiftBy4]>]>,
    CheckAll<[CheckShiftLSL, CheckNot<CheckAny<[CheckShiftBy0, CheckShiftBy1,
      CheckShiftBy2, CheckShiftBy3, CheckShiftBy4]>>]>,
    CheckShiftLSR,
    CheckShiftASR]>>;
def BbCortexA55WriteVariant_ADDXrs : SchedWriteVariant<[
    SchedVar<BbCortexA55IsLsl1OrLsl4OrLsl5OrLsr1OrAsr1, [BbCortexA55Write_2c_1Int2_ADDXrs]>,
    SchedVar<NoSchedPred, [BbCortexA55Write_1c_1Int2]>]>;
def BbCortexA55ReadVariant_ADDXrs : SchedReadVariant<[
    SchedVar<BbCortexA55IsLsl1OrLsl4OrLsl5OrLsr1OrAsr1, [BbCortexA55Read_1c_ADDXrs]>,
    SchedVar<NoSchedPred, [ReadDefault]>]>;
def : InstRW<[BbCortexA55WriteVariant_ADDXrs, BbCortexA55ReadVariant_ADDXrs],
             (instrs ADDXrs)>;
def : InstRW<[BbCortexA55Write_1c_1Int2, ReadDefault], (instrs ADDXrr)>;

// mov
def : InstRW<[BbCortexA55Write_Untimed_1Int2], (instrs MOVZXi)>;
def : InstRW<[BbCortexA55Write_Untimed_1Int2], (instrs MOVi64imm)>;

// -----------------------------------------------------------------------------
// Divide and multiply instructions

// madd
def : InstRW<[BbCortexA55Write_3c_1Int1_MADDWrrr, ReadDefault, ReadDefault,
              BbCortexA55Read_1c_MADDWrrr],
             (instrs MADDWrrr, MADDXrrr)>;

// udiv
// The latency is an upper bound.
// Warning: its time depends on its operands on most cores; `--values` gives the
// range.
def : InstRW<[BbCortexA55Write_About8c_8SlowInt1], (instrs UDIVXr)>;

// -----------------------------------------------------------------------------
// Load instructions

// ldp
def : InstRW<[BbCortexA55Write_4c, BbCortexA55Write_5c_2Load1_2u],
             (instrs LDPXi)>;

// ldr, ldur
def : InstRW<[BbCortexA55Write_3c_1Load1], (instrs LDRXui, LDURXi)>;

// -----------------------------------------------------------------------------
// Store instructions

// str
def : InstRW<[BbCortexA55Write_1c_1Store1_2u], (instrs STRXpre)>;

// -----------------------------------------------------------------------------
// FP data processing instructions

// fdiv
// Warning: its time depends on its operands on most cores; `--values` gives the
// range.
def : InstRW<[BbCortexA55Write_22c_19SlowVec1], (instrs FDIVDrr)>;

// -----------------------------------------------------------------------------
// ASIMD FP instructions

// fmla
def : InstRW<[BbCortexA55Write_4c_1Vec2], (instrs FMLAv4f32)>;

// -----------------------------------------------------------------------------
// ASIMD load instructions

// ld1
// The latency is an estimate.
def : InstRW<[BbCortexA55Write_About7c_4SlowLoad1], (instrs LD1Twov4s)>;

} // SchedModel = BbCortexA55Model

// -----------------------------------------------------------------------------
// Processor

// These are the main features that the timed forms prove. It may have more.
def : ProcessorModel<"bb-cortex-a55", BbCortexA55Model, [HasV8_0aOps,
    FeatureFPARMv8, FeatureNEON]>;

// -----------------------------------------------------------------------------
// Not measured

// unsupported: needs sve, or sme (1):
//   ADD_ZZZ_S
