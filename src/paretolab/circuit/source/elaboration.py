"""Yosys reads the user's Verilog, so that its rules for width and sign are Verilog's own."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from paretolab.circuit.source.files import VerilogFile, alias, with_paths
from paretolab.circuit.source.flat import FlatModule
from paretolab.circuit.source.lowering import lowered
from paretolab.circuit.source.module import Source
from paretolab.circuit.source.refusals import check_connections, check_supported, check_text
from paretolab.circuit.source.registers import cut_at_registers
from paretolab.circuit.tools.programs import ToolError, ToolTimeout
from paretolab.circuit.tools.yosys import run_yosys, workspace
from paretolab.errors import InputError, suggestion

_LIMIT_S = 60
_WRAPPER = "paretolab$wrapper"
_HINTS = {
    "syntax error": " Yosys reads only a part of SystemVerilog, and sv2v converts the rest.",
    "in defparam contains": " A localparam cannot be set.",
    "$fatal": " A check in the source has failed.",
}
_HARMLESS = re.compile("Replacing memory|limited support for tri-state|translate_off|_case' ")


def elaborate(
    files: Sequence[VerilogFile], top: str | None, parameters: Mapping[str, int]
) -> Source:
    check_text(files)
    with workspace([]) as (folder, _):
        for i, file in enumerate(files):
            (folder / alias(i)).write_text(file.text, encoding="utf-8")
        yosys = _Yosys(files, folder)
        top = yosys.top(top)
        log = yosys.flatten(top, parameters)
        as_written, module = (
            FlatModule.read(folder / name, files) for name in ("written.json", "flat.json")
        )
        model = (folder / "reference.v").read_text(encoding="utf-8", errors="replace")
        check_connections(as_written)
        check_supported(module)
        module.ports = {name: module.ports[name] for name in _as_declared(module, top)}
        ports, registers, core = cut_at_registers(module)
        steps, inputs, outputs = lowered(core, len(registers), folder)
    warnings = re.findall(r"^(.*?)Warning: (.*)", log, re.MULTILINE)
    notes = [f"Yosys: {with_paths(at + what, files)}" for at, what in dict.fromkeys(warnings)]
    notes = [note for note in notes if not _HARMLESS.search(note)][:10]
    return Source(top, ports, registers, core.json, steps, inputs, outputs, model, notes)


class _Yosys:
    def __init__(self, files: Sequence[VerilogFile], folder: Path) -> None:
        self.files, self.folder, self.first = files, folder, files[0].path
        self.names = " ".join(alias(i) for i, file in enumerate(files) if not file.included)
        self.reading = "read_verilog -sv"

    def run(self, *commands: str) -> str:
        try:
            return run_yosys(commands, self.folder, _LIMIT_S)
        except ToolTimeout:
            raise InputError(
                f"{self.first}: Yosys did not finish reading it within {_LIMIT_S} s. Look for a "
                "loop or an include that never ends, or design a smaller part."
            ) from None
        except ToolError as error:
            found = re.search(
                r"^(?:Yosys failed: )?(\S*?):? ?ERROR: ?(.*)", str(error), re.MULTILINE
            )
            place, why = found.groups() if found else ("", "Yosys could not read it")
            place = place if place.startswith("source") else alias(0)
            hint = "".join(text for words, text in _HINTS.items() if words in why)
            message = with_paths(f"{place}: {why.rstrip('.!')}.{hint}", self.files)
            raise InputError(message) from None

    def top(self, wanted: str | None) -> str:
        """SystemVerilog is tried first, and then Verilog, which has fewer keywords."""
        try:
            log = self.run(f"{self.reading} -defer {self.names}")
        except InputError as error:
            self.reading = "read_verilog"
            try:
                log = self.run(f"{self.reading} -defer {self.names}")
            except InputError:
                raise error from None
        modules = list(dict.fromkeys(re.findall(r"for module `\$abstract\\(\S+)'", log)))
        if not modules:
            raise InputError(f"{self.first}: it holds no Verilog module.")
        if wanted is not None and wanted not in modules:
            raise InputError(
                f"{self.first}: it has no module '{wanted}'. {suggestion(wanted, modules)}"
            )
        if wanted is None and modules[1:]:
            text = "".join(file.code for file in self.files)
            instance = r"([\w$]++)\s*+(?:#|[\w$]++\s*+(?:\[[^\]]*+\]\s*+)?\()"
            used = set(re.findall(instance, re.sub(r"\bmodule\s+[\w$]+|:\s*[\w$]+", ";", text)))
            used.update(re.findall(r"\binterface\s+([\w$]+)", text))
            modules = [name for name in modules if name not in used] or modules
            if modules[1:]:
                raise InputError(
                    f"{self.first}: the top module could be {' or '.join(modules[:10])}. "
                    "Name it with --top, or problem.top."
                )
        return wanted or modules[0]

    def flatten(self, top: str, parameters: Mapping[str, int]) -> str:
        # An instance sets the parameters, because Yosys's own way would make them unsigned.
        values = ", ".join(f".{name}({_literal(value)})" for name, value in parameters.items())
        instance = f"\\{top} {f'#({values})' if values else ''} top ();"
        (self.folder / "wrapper.v").write_text(f"module {_WRAPPER}; {instance} endmodule\n")
        try:
            return self.run(
                f"{self.reading} -defer {self.names} wrapper.v",
                f"hierarchy -top {_WRAPPER}",
                f"delete {_WRAPPER}",
                "hierarchy -auto-top",
                "setattr -mod -unset keep_hierarchy; setattr -unset keep_hierarchy",
                "proc -norom -noopt",
                "flatten -noscopeinfo",
                "rename -top reference",
                "delete t:$print t:$check t:$assert t:$assume t:$cover t:$specify*",
                "design -push-copy; insbuf; write_json -compat-int written.json; design -pop",
                "opt_expr; opt_merge t:*dff %n; opt_expr; opt_clean",
                "write_json -compat-int flat.json",
                "select reference; write_verilog -selected -noattr reference.v",
            )
        except InputError as error:
            if not (name := re.search(r"defparam `(\w+)|parameter named '(\w+)", str(error))):
                raise
            if (key := name[1] or name[2]) not in parameters:
                raise
            raise InputError(f"{self.first}: the module {top} has no parameter '{key}'.") from None


def _as_declared(module: FlatModule, top: str) -> list[str]:
    """The ports in the header's order, which Yosys loses where one has a named type."""
    text = "".join(file.code for file in module.files)
    header = re.search(rf"\bmodule\s+{re.escape(top)}(?![\w$])[^;]*", text)
    names = re.findall(r"([\w$]++)\s*+[,)]", header[0]) if header and "`" not in header[0] else []
    ordered = [name for name in dict.fromkeys(names) if name in module.ports]
    return ordered if len(ordered) == len(module.ports) else list(module.ports)


def _literal(value: int) -> str:
    return f"{'-' * (value < 0)}{max(32, value.bit_length() + 1)}'sd{abs(value)}"
