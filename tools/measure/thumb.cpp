// What is particular to Thumb on M-profile cores.
#include "isa.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

extern "C" void LLVMInitializeARMTargetInfo();
extern "C" void LLVMInitializeARMTargetMC();
extern "C" void LLVMInitializeARMDisassembler();

namespace {

/// Bits of TSFlags, whose header LLVM does not install.
enum TargetFlag {
  MveDomain = 18,
  SetsFlagsOutsideIt = 19,
  ValidForTailPredication = 20,
};

/// The operands of a vector predicate have one of the target's first two types.
bool isVectorPredicate(const MCOperandInfo &Info) {
  return Info.OperandType == MCOI::OPERAND_FIRST_TARGET ||
         Info.OperandType == MCOI::OPERAND_FIRST_TARGET + 1;
}

/// The place of the first operand that passes a test, or the number of operands.
unsigned firstOperand(const MCInstrDesc &Desc, bool (*Test)(const MCOperandInfo &)) {
  return find_if(Desc.operands(), Test) - Desc.operands().begin();
}

class Thumb : public Isa {
public:
  explicit Thumb(IsaDescription Described) : Isa(std::move(Described)) {
    for (const SubtargetFeatureKV &Feature : Subtarget->getAllProcessorFeatures()) {
      const StringRef Name = Feature.Key;
      if (Name.starts_with("cdecp"))
        CustomCoprocessors.set(Feature.Value);
      if (Name == "v8.1m.main")
        Version81.set(Feature.Value);
      if (Name == "db")
        Barriers.set(Feature.Value);
    }
  }

  std::optional<KnownBits> wordsOfTable(StringRef Name) const override {
    // These two are shared with A32, whose condition is always 1110 here.
    if (Name == "VFP32" || Name == "NEONDup32")
      return KnownBits{0xf000'0000, 0xe000'0000};
    if (Name.starts_with("Thumb") && Name.ends_with("16"))
      return KnownBits{0xffff'0000, 0};
    if (Name.starts_with("Thumb") || Name == "MVE32" || Name == "VFPV832")
      return KnownBits{};
    return std::nullopt;
  }

  std::vector<std::string> implicitOperands(const MCInstrDesc &Desc) const override {
    std::vector<std::string> Names = Isa::implicitOperands(Desc);
    if (hasOwnCondition(Desc))
      Names.push_back("%CPSR");
    return Names;
  }

  std::vector<std::string> flags(const MCInstrDesc &Desc) const override {
    auto Has = [&](TargetFlag Flag) { return bool(Desc.TSFlags >> Flag & 1); };
    const std::pair<const char *, bool> Flags[] = {
        {"it", itOperand(Desc) < Desc.getNumOperands()},
        {"vpt", firstOperand(Desc, isVectorPredicate) < Desc.getNumOperands()},
        {"s", Has(SetsFlagsOutsideIt)},
        {"mve", Has(MveDomain)},
        {"tail", Has(ValidForTailPredication)}};
    std::vector<std::string> Names = Isa::flags(Desc);
    for (auto [Name, Set] : Flags)
      if (Set)
        Names.push_back(Name);
    return Names;
  }

  /// Marks, as the manual does, where a block puts its condition: `adds<c>`, `vadd<v>.i8`.
  std::string text(const MCInst &Inst, Print Plain) const override {
    const MCInstrDesc &Desc = Instructions->get(Inst.getOpcode());
    std::string Text = Plain(Inst);
    for (auto [Index, Mark] : {std::pair(itOperand(Desc), "<c>"),
                               std::pair(firstOperand(Desc, isVectorPredicate), "<v>")}) {
      if (Index >= std::min(Desc.getNumOperands(), Inst.getNumOperands()) ||
          !Inst.getOperand(Index).isImm())
        continue;
      MCInst InBlock = Inst;
      InBlock.getOperand(Index).setImm(1); // NE, or Then.
      if (const std::string Other = Plain(InBlock); Other != Text)
        return Text.insert(std::ranges::mismatch(Text, Other).in1 - Text.begin(), Mark);
    }
    return Text;
  }

protected:
  Status disassemble(Word Bits, unsigned Wanted, MCInst &Inst) const override {
    const FeatureBitset Usual = Subtarget->getFeatureBits();
    // Without their feature, barriers fall to the decoder of branches, and crash it.
    if ((Bits & 0xffff'ff00) == 0xf3bf'8f00 && (Usual & Barriers).none())
      return MCDisassembler::Fail;
    // A feature takes these opcodes' words away from others, or gives them to others.
    const StringRef Name = Instructions->getName(Wanted);
    if (Name.starts_with("CDE_"))
      Subtarget->setFeatureBits(Usual | CustomCoprocessors);
    else if (Name == "VGETLNi32" || Name == "VSETLNi32")
      Subtarget->setFeatureBits(Usual & ~Version81);

    const bool IsWide = Bits >> 16;
    uint8_t Bytes[sizeof Bits];
    support::endian::write32le(Bytes, IsWide ? rotl(Bits, 16) : Bits);
    uint64_t Size;
    const Status Result = Disassembler->getInstruction(Inst, Size, Bytes, 0, nulls());
    Subtarget->setFeatureBits(Usual);

    // The disassembler would apply the block to the next words.
    const StringRef Found = Instructions->getName(Inst.getOpcode());
    if (Found == "t2IT" || Found.starts_with("MVE_VPT") || Found == "MVE_VPST")
      Disassembler.reset(Target.createMCDisassembler(*Subtarget, Context));
    return Size == (IsWide ? 4 : 2) ? Result : MCDisassembler::Fail;
  }

  /// Leaves out the predicates that come from a block, and makes a list of registers one operand.
  std::vector<TableOperand> listOperands(const MCInstrDesc &Desc) const override {
    std::vector<TableOperand> Listed;
    for (TableOperand Operand : Isa::listOperands(Desc)) {
      const MCOperandInfo &Info = Desc.operands()[Operand.Index];
      if (Operand.Index >= firstOperand(Desc, isVectorPredicate))
        break;
      if (Info.isPredicate() && !(hasOwnCondition(Desc) && Operand.Class == "imm"))
        continue;
      Operand.IsDef |= Info.isOptionalDef();
      if (Desc.isVariadic() && Operand.Index + 1 == Desc.getNumOperands()) {
        Operand.Class = List;
        Operand.IsDef = Desc.variadicOpsAreDefs();
      }
      Listed.push_back(Operand);
    }
    return Listed;
  }

  int64_t valueOf(const MCInst &Inst, const TableOperand &Operand) const override {
    if (Operand.Class == List) {
      int64_t Mask = 0;
      for (const MCOperand &Member : drop_begin(Inst, std::min<size_t>(Operand.Index, Inst.size())))
        if (Member.isReg())
          Mask |= int64_t(1) << (Registers->getEncodingValue(Member.getReg()) & 31);
      return Mask;
    }
    if (Operand.Index >= Inst.size())
      return 0;
    // The S bit is whether the optional result is there.
    if (const MCOperand &Op = Inst.getOperand(Operand.Index); Operand.Class == "CCR" && Op.isReg())
      return Op.getReg().isValid();
    return Isa::valueOf(Inst, Operand);
  }

private:
  static constexpr const char *List = "GPRlist";

  bool hasOwnCondition(const MCInstrDesc &Desc) const {
    return is_contained({"tBcc", "t2Bcc"}, Instructions->getName(Desc.getOpcode()));
  }

  /// Where the condition of an IT block goes, or the number of operands.
  unsigned itOperand(const MCInstrDesc &Desc) const {
    auto IsCondition = [](const MCOperandInfo &Info) {
      return Info.isPredicate() && !isVectorPredicate(Info);
    };
    return hasOwnCondition(Desc) ? Desc.getNumOperands() : firstOperand(Desc, IsCondition);
  }

  FeatureBitset CustomCoprocessors, Version81, Barriers;
};

/// Each function in a hole is in isa/thumb/src/disasm/operands.rs or constants.rs.
std::vector<OperandSyntax> operandSyntaxes() {
  const std::string First = " ([^,]*)", Last = ", ([^,]*)$", AfterSecond = "^[^,]*,[^,]*(.*)",
                    AfterThird = "^[^,]*,[^,]*,[^,]*(.*)", AfterBase = "\\[[^],]*(.*)]",
                    Immediate = "#(.*)";
  return {
      {"r($)", "tMOVr", "a", First},
      {"r_or_zero($)", "MVE_VCMPi8r", "c", Last},
      {"r_or_flags($)", "t2MRC", "a", "#[0-9]*, ([^,]*)"},
      {"s($)", "t2ADDri", "d", "^add(s?)"},
      {"list($)", "t2LDMIA", "b", "[{](.*)[}]"},
      {"shift($)", "t2ADDrs", "d", AfterThird},
      {"rotation($)", "t2SXTB", "c", AfterSecond},
      {"block($)", "MVE_VPST", "a", "^vpst(.*)"},
      {"name(CONDITION, $)", "t2CSEL", "d", Last, "CONDITION"},
      {"name(CONDITION, $ ^ 1)", "t2CSINC", "d", "^cinc .*, (.*)"},
      {"name(UNSIGNED, $)", "MVE_VCMPu8", "d", First, "UNSIGNED"},
      {"name(BARRIER, $)", "t2DMB", "a", First, "BARRIER"},
      {"name(READABLE, $)", "t2MRS_M", "b", Last, "READABLE"},
      {"name(WRITABLE, $)", "t2MSR_M", "a", First, "WRITABLE"},

      {"plain_offset($)", "t2LDRi12", "c", AfterBase, "", "]"},
      {"plain_offset($ * 2)", "tLDRHi", "c", AfterBase, "", "]"},
      {"plain_offset($ * 4)", "t2LDREX", "c", AfterBase, "", "]"},
      // No one opcode has the offsets of all the others.
      {"offset($, instruction)", "t2LDRi8", "c", AfterBase, "", "]"},
      {"offset($, instruction)", "t2LDRDi8", "d", AfterBase, "", "]"},
      {"offset($, instruction)", "MVE_VLDRBU8", "c", AfterBase, "", "]"},
      {"offset($, instruction)", "MVE_VLDRHU16", "c", AfterBase, "", "]"},
      {"offset($, instruction)", "MVE_VLDRDU64_qi", "c", AfterBase, "", "]"},
      {"step($, instruction)", "t2LDR_POST", "d", Immediate},
      {"step($, instruction)", "t2LDRD_POST", "e", Immediate},
      {"step($, instruction)", "MVE_VLDRHU16_post", "d", Immediate},
      {"offset(packed_offset($) * 4, instruction)", "VLDRS", "c", AfterBase, "", "]"},
      {"offset(packed_offset($) * 2, instruction)", "VLDRH", "c", AfterBase, "", "]"},
      {"step(packed_offset($) * 4, instruction)", "t2LDC_PRE", "d", "#(.*)]"},
      {"step(-packed_offset($) * 4, instruction)", "t2LDC_POST", "d", Immediate},
      {"index_shift($)", "t2LDRs", "d", "^[^,]*,[^,]*,[^,]*(.*)]"},

      {"right_shift($)", "tASRri", "d", Immediate},
      {"float($)", "FCONSTS", "b", Immediate},
      {"vector_constant($)", "MVE_VMOVimmi8", "b", Immediate},
      {"vector_constant($)", "MVE_VMOVimmi16", "b", Immediate},
      {"vector_constant($)", "MVE_VMOVimmi32", "b", Immediate},
      {"vector_constant($)", "MVE_VMOVimmi64", "b", Immediate},
      {"vector_constant($)", "MVE_VORRimmi16", "c", Immediate},
      {"vector_constant($)", "MVE_VORRimmi32", "c", Immediate},
      {"vector_constant($)", "MVE_VMVNimmi16", "b", Immediate},
      {"vector_constant($)", "MVE_VMVNimmi32", "b", Immediate},
      {"vector_constant($)", "MVE_VBICimmi16", "c", Immediate},
      {"vector_constant($)", "MVE_VBICimmi32", "c", Immediate},
  };
}

} // namespace

std::unique_ptr<Isa> makeThumb() {
  LLVMInitializeARMTargetInfo();
  LLVMInitializeARMTargetMC();
  LLVMInitializeARMDisassembler();

  IsaDescription Description{
      .Triple = "thumbv8.1m.main-none-eabi",
      .LibraryName = "ARM",
      .WidestCpu = "cortex-m85",
      .WidestFeatures = "+thumb-mode,+cde",
      .Modes = {"thumb-mode", "mclass"},
      .PrintsAddresses = false,
      .Features = {{"vfp2sp", {"fp"}}, {"fp64", {"fp.dp"}}},
      .Cpus = {"cortex-m0", "cortex-m0plus", "cortex-m1", "cortex-m3", "cortex-m4", "cortex-m7",
               "cortex-m23", "cortex-m33", "cortex-m35p", "cortex-m52", "cortex-m55", "cortex-m85"},
      .OperandSyntaxes = operandSyntaxes(),
      .Unnamed = "^#?[0-9]",
  };
  for (const char *Name : {"fp-armv8d16", "fp-armv8d16sp", "lob", "pacbti", "ras", "vfp4d16sp"})
    Description.Features[Name];
  for (int Coprocessor = 0; Coprocessor < 8; ++Coprocessor)
    Description.Features["cdecp" + itostr(Coprocessor)];
  return std::make_unique<Thumb>(std::move(Description));
}
