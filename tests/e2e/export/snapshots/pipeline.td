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
  let MispredictPenalty = 8;    // From --mispredict-penalty.
  let CompleteModel = 0;        // What was not measured is listed last.
}

let SchedModel = BbCortexA55Model in {

// -----------------------------------------------------------------------------
// Resources

// The pipes are those that timings tell apart, in no physical order.
// Units named for a kind of instruction are stand-ins, for forms whose pipes
// `measure --pipeline` has not inferred. They give each form the throughput
// that it has alone. Which forms share one is assumed.

let BufferSize = 0 in {
def BbCortexA55UnitP0 : ProcResource<1>;
def BbCortexA55UnitP1 : ProcResource<1>;
def BbCortexA55UnitP2 : ProcResource<1>;
def BbCortexA55UnitP3 : ProcResource<1>;
def BbCortexA55UnitP4 : ProcResource<1>;
def BbCortexA55UnitP01 : ProcResGroup<[BbCortexA55UnitP0, BbCortexA55UnitP1]>;
def BbCortexA55UnitP01234 : ProcResGroup<[BbCortexA55UnitP0, BbCortexA55UnitP1,
    BbCortexA55UnitP2, BbCortexA55UnitP3, BbCortexA55UnitP4]>;
def BbCortexA55UnitP14 : ProcResGroup<[BbCortexA55UnitP1, BbCortexA55UnitP4]>;
def BbCortexA55UnitP23 : ProcResGroup<[BbCortexA55UnitP2, BbCortexA55UnitP3]>;
def BbCortexA55UnitLoad1 : ProcResource<1>;
def BbCortexA55UnitSlowInt1 : ProcResource<1>;
def BbCortexA55UnitSlowLoad1 : ProcResource<1>;
def BbCortexA55UnitStore1 : ProcResource<1>;
}

// -----------------------------------------------------------------------------
// Writes

// A name gives the latency, the cycles on each resource, the micro-ops if not
// one, and a form if reads name the write. AtMost is an upper bound, often a
// round trip through a helper. Untimed has no result that a chain could time,
// so its latency is LLVM's default, assumed. Micro-ops that the target did not
// count are assumed to be one.

def BbCortexA55Write_Untimed_1P01_Last_ADDXri : SchedWriteRes<[BbCortexA55UnitP01]> {
  let EndGroup = 1;
}
def BbCortexA55Write_1c_1P01_Last_ADDXri : SchedWriteRes<[BbCortexA55UnitP01]> {
  let Latency = 1;
  let EndGroup = 1;
}
def BbCortexA55Write_1c_1Store1_2u : SchedWriteRes<[BbCortexA55UnitStore1]> {
  let Latency = 1;
  let NumMicroOps = 2;
}
def BbCortexA55Write_3c_1P1_MADDXrrr : SchedWriteRes<[BbCortexA55UnitP1]> {
  let Latency = 3;
}
def BbCortexA55Write_3c_2P14 : SchedWriteRes<[BbCortexA55UnitP14]> {
  let Latency = 3;
  let ReleaseAtCycles = [2];
}
def BbCortexA55Write_4c : SchedWriteRes<[]> {
  let Latency = 4;
  let NumMicroOps = 0;
}
def BbCortexA55Write_4c_1P2_1P23_First : SchedWriteRes<[BbCortexA55UnitP2, BbCortexA55UnitP23]> {
  let Latency = 4;
  let BeginGroup = 1;
}
def BbCortexA55Write_5c_2Load1_2u : SchedWriteRes<[BbCortexA55UnitLoad1]> {
  let Latency = 5;
  let NumMicroOps = 2;
  let ReleaseAtCycles = [2];
}
def BbCortexA55Write_AtMost8c_8SlowInt1 : SchedWriteRes<[BbCortexA55UnitSlowInt1]> {
  let Latency = 8;
  let ReleaseAtCycles = [8];
}
def BbCortexA55Write_AtMost10c_4SlowLoad1 : SchedWriteRes<[BbCortexA55UnitSlowLoad1]> {
  let Latency = 10;
  let ReleaseAtCycles = [4];
}
def BbCortexA55Write_22c_19P3 : SchedWriteRes<[BbCortexA55UnitP3]> {
  let Latency = 22;
  let ReleaseAtCycles = [19];
}

// -----------------------------------------------------------------------------
// Forwarding

// Each read names only the writes that it was timed with. It takes its own name
// from the first form and input that have it.

def BbCortexA55Read_ADDXri_0 : SchedReadAdvance<-1,
    [BbCortexA55Write_3c_1P1_MADDXrrr]>;
def BbCortexA55Read_MADDWrrr_2 : SchedReadAdvance<1,
    [BbCortexA55Write_Untimed_1P01_Last_ADDXri,
    BbCortexA55Write_1c_1P01_Last_ADDXri, BbCortexA55Write_3c_1P1_MADDXrrr]>;

// -----------------------------------------------------------------------------
// Generic classes

// Only what has no InstRW below gets these. Those that pseudo-instructions need
// are assumed to cost what the form beside them does. The rest are not guessed.

def : SchedAlias<WriteI, BbCortexA55Write_1c_1P01_Last_ADDXri>; // ADDXrs
def : SchedAlias<WriteImm, BbCortexA55Write_Untimed_1P01_Last_ADDXri>; // MOVZXi
def : SchedAlias<WriteAdr, BbCortexA55Write_1c_1P01_Last_ADDXri>; // ADDXri
def : SchedAlias<WriteLD, BbCortexA55Write_3c_2P14>; // LDRXui
def : InstRW<[WriteI], (instrs COPY)>;

foreach write = [WriteISReg, WriteIEReg, WriteExtr, WriteIS, WriteID32,
    WriteID64, WriteIM32, WriteIM64, WriteST, WriteSTP, WriteLDIdx, WriteSTIdx,
    WriteLDHi, WriteSys, WriteBarrier, WriteHint, WriteFCmp, WriteFCvt,
    WriteFCopy, WriteFImm, WriteFMul, WriteFDiv, WriteVLD, WriteVST,
    WriteAtomic, WriteBr, WriteBrReg, WriteF, WriteVd, WriteVq] in
  def : WriteRes<write, []> { let Unsupported = 1; }

foreach read = [ReadI, ReadISReg, ReadIEReg, ReadExtrHi, ReadID, ReadIM,
    ReadIMA, ReadST, ReadAdrBase, ReadVLD] in
  def : ReadAdvance<read, 0>;

// -----------------------------------------------------------------------------
// Instructions

def : InstRW<[BbCortexA55Write_1c_1P01_Last_ADDXri, BbCortexA55Read_ADDXri_0],
             (instrs ADDXri)>;

// Not modelled: latency 2 with lsl #1; lsl #4; lsl #5; lsr #1; asr #1.
def : InstRW<[BbCortexA55Write_1c_1P01_Last_ADDXri, BbCortexA55Read_ADDXri_0],
             (instrs ADDXrs)>;

// Warning: its time depends on its operands on most cores; `--values` gives the
// range.
def : InstRW<[BbCortexA55Write_22c_19P3],
             (instrs FDIVDrr)>;

def : InstRW<[BbCortexA55Write_4c_1P2_1P23_First],
             (instrs FMLAv4f32)>;

// The latency is a round trip, with a helper's time in it.
def : InstRW<[BbCortexA55Write_AtMost10c_4SlowLoad1],
             (instrs LD1Twov4s)>;

def : InstRW<[BbCortexA55Write_4c, BbCortexA55Write_5c_2Load1_2u],
             (instrs LDPXi)>;

def : InstRW<[BbCortexA55Write_3c_2P14],
             (instrs LDRXui, LDURXi)>;

def : InstRW<[BbCortexA55Write_3c_1P1_MADDXrrr, ReadDefault, ReadDefault,
              BbCortexA55Read_MADDWrrr_2],
             (instrs MADDWrrr, MADDXrrr)>;

def : InstRW<[BbCortexA55Write_Untimed_1P01_Last_ADDXri],
             (instrs MOVZXi)>;

def : InstRW<[BbCortexA55Write_1c_1Store1_2u],
             (instrs STRXpre)>;

// The latency is an upper bound.
// Warning: its time depends on its operands on most cores; `--values` gives the
// range.
def : InstRW<[BbCortexA55Write_AtMost8c_8SlowInt1],
             (instrs UDIVXr)>;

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
