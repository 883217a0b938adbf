// A back end in miniature: just the fields that barebench reads of LLVM's classes.

def instrs;
def instregex;
def sub;

class SchedMachineModel { int LoadLatency = -1; int MispredictPenalty = -1; int IssueWidth = 1; }
class InModel { SchedMachineModel SchedModel = ?; }
class Processor<string name, SchedMachineModel model> {
  string Name = name;
  SchedMachineModel SchedModel = model;
}

class ProcResourceUnits<int count> : InModel { int NumUnits = count; }
class ProcResource<int count> : ProcResourceUnits<count>;

class SchedReadWrite;
class SchedWrite : SchedReadWrite;
class SchedRead : SchedReadWrite;
def ReadDefault : SchedRead;

class SchedWriteRes<list<ProcResourceUnits> units> : SchedWrite, InModel {
  list<ProcResourceUnits> ProcResources = units;
  list<int> ReleaseAtCycles = [];
  int Latency = 1;
  int NumMicroOps = 1;
}
class SchedReadAdvance<int cycles, list<SchedWrite> writes = []> : SchedRead, InModel {
  int Cycles = cycles;
  list<SchedWrite> ValidWrites = writes;
}
class SchedAlias<SchedReadWrite match, SchedReadWrite alias> : InModel {
  SchedReadWrite MatchRW = match;
  SchedReadWrite AliasRW = alias;
}
class InstRW<list<SchedReadWrite> operands, dag set> : InModel {
  list<SchedReadWrite> OperandReadWrites = operands;
  dag Instrs = set;
}

def WriteI : SchedWrite;
def WriteLD : SchedWrite;

// `top` is the highest 11 bits of the encoding.
class Instruction<bits<11> top, list<SchedReadWrite> operands = []> {
  bits<32> Inst;
  let Inst{31-21} = top;
  bit isPseudo = 0;
  bit isCodeGenOnly = 0;
  list<SchedReadWrite> SchedRW = operands;
}

def ADDXri : Instruction<0b10010001000, [WriteI]>;
def SUBXri : Instruction<0b11010001000, [WriteI]>;
def MADDWrrr : Instruction<0b00011011000>;
def MADDXrrr : Instruction<0b10011011000>;
def FDIVSrr : Instruction<0b00011110001>;
def FDIVDrr : Instruction<0b00011110011>;
def FMLAv4f32 : Instruction<0b01001110001>;
def LDRXui : Instruction<0b11111001010, [WriteLD]>;
// LLVM 19 calls this UDIVXr.
def UDIV64 : Instruction<0b10011010110>;

include "AArch64SchedToy.td"

def : Processor<"cortex-a57", ToyModel>;
def : Processor<"toy", ToyModel>;
