import shutil
import subprocess

import pytest

from paretolab.circuit.sdc.tcl import Interpreter

RESULTS = {
    "set r [lindex [list [list a b] c] 0]": "a b",
    "set r [lindex {{1 2} {3 4}} 1 0]": "3",
    "set r [lindex {a b} [lsearch {a b} z]]": "",
    "set r [lindex {a b c} end-1]": "b",
    'set r [llength {{a b} "c d" {} e\\ f}]': "4",
    "set r [llength [list {*}[list a b] c]]": "3",
    "set r [lsearch [list [list a b] c] c]": "1",
    "set r [lsearch -exact {ab a*} a*]": "1",
    "set r [lreplace [list [list a b] c d] 0 0]": "c d",
    "set r [lreplace {a {b c} d} end end]": "a {b c}",
    "lappend r [list a b]; lappend r c": "{a b} c",
    "set r 0; foreach group [list [list a b] c] {set r [expr $r + 1]}": "2",
    "foreach {ports delay} {{a b} 1 c 2} {lappend r $delay $ports}": "1 {a b} 2 c",
    "lassign {{a b} 1} r delay": "a b",
    "set r [expr round(-2.5)]": "-3",
}


@pytest.mark.parametrize(("script", "result"), RESULTS.items())
def test_lists_nest(script, result):
    said = []
    tcl = Interpreter({"puts": lambda words: said.extend(words) or ""})
    tcl.script(f"{script}; puts $r")
    assert said == [result]


@pytest.mark.skipif(not shutil.which("tclsh"), reason="Tcl is not installed")
def test_those_results_are_tcls_own():
    text = "".join(f"{script}; puts $r; unset r\n" for script in RESULTS)
    printed = subprocess.run(["tclsh"], input=text, text=True, capture_output=True, check=True)
    assert printed.stdout.splitlines() == list(RESULTS.values())
