// A signed multiply-add, rounded to the nearest and saturated to 8 bits.
module mac (input signed [7:0] x, w, bias, output signed [7:0] y);
  wire signed [9:0] rounded = (x * w + 64 >>> 7) + bias;
  assign y = rounded > 127 ? 127 : rounded < -128 ? -128 : rounded;
endmodule
