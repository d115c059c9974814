from paretolab.circuit.problem import Constraints, Multiplier


def test_the_description_names_the_drivers_and_loads_that_only_some_ports_have(
    open_bench, tmp_path
):
    (sdc := tmp_path / "my.sdc").write_text(
        "set_driving_cell -lib_cell BUF_X2 {a b[0]}; set_load 5 p; set_load 20 p[7]"
    )
    bench = open_bench(Multiplier(bits=4, constraints=Constraints(sdc=str(sdc))))
    assert bench.technology.describe() == (
        "Timed with BUF_X2 on 5 input bits and BUF_X1 on any other, "
        "20 fF on 1 output bit and 5 fF on any other, and the wire-load model local."
    )
