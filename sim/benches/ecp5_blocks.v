// The ECP5's block RAM and multiplier in the modes that lipvox uses. Yosys has only their port lists.

`define EIGHTEEN(p) p``17, p``16, p``15, p``14, `FOURTEEN(p)
`define FOURTEEN(p) p``13, p``12, p``11, p``10, p``9, p``8, p``7, p``6, p``5, p``4, p``3, p``2, p``1, p``0

// 512 words of 36 bits, which port A writes and port B reads.
module DP16KD(
  input CLKA, CEA, OCEA, WEA, RSTA, CSA0, CSA1, CSA2, `FOURTEEN(ADA), `EIGHTEEN(DIA),
  input CLKB, CEB, OCEB, WEB, RSTB, CSB0, CSB1, CSB2, `FOURTEEN(ADB), `EIGHTEEN(DIB),
  output `EIGHTEEN(DOA), `EIGHTEEN(DOB)
);
  parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18, REGMODE_A = "NOREG", REGMODE_B = "NOREG";
  wire [13:0] write_address = {`FOURTEEN(ADA)}, read_address = {`FOURTEEN(ADB)};
  wire [35:0] written = {`EIGHTEEN(DIB), `EIGHTEEN(DIA)};
  wire selected = {CSA0, CSA1, CSA2, CSB0, CSB1, CSB2, RSTA, RSTB, WEB} === 0;
  wire writing = selected && CEA && WEA && DATA_WIDTH_A == 36;
  reg [35:0] words [0:511], latched, registered;
  integer at;

  always @(posedge CLKA)
    for (at = 0; at < 4; at = at + 1)
      if (writing && write_address[at]) words[write_address[13:5]][9 * at +: 9] <= written[9 * at +: 9];
  always @(posedge CLKB) begin
    if (CEB && DATA_WIDTH_B == 36)
      latched <= writing && write_address[13:5] == read_address[13:5] ? 36'bx : words[read_address[13:5]];
    if (OCEA && OCEB) registered <= latched;
  end
  assign {`EIGHTEEN(DOA)} = REGMODE_A == "OUTREG" ? registered[17:0] : latched[17:0];
  assign {`EIGHTEEN(DOB)} = REGMODE_B == "OUTREG" ? registered[35:18] : latched[35:18];
endmodule

// Unsigned, with each register either absent or on the first clock.
module MULT18X18D(
  input CLK0, CE0, RST0, SIGNEDA, SIGNEDB, SOURCEA, SOURCEB, `EIGHTEEN(A), `EIGHTEEN(B), `EIGHTEEN(C),
  output P35, P34, P33, P32, P31, P30, P29, P28, P27, P26, P25, P24, P23, P22, P21, P20, P19, P18, `EIGHTEEN(P)
);
  parameter REG_INPUTA_CLK = "NONE", REG_INPUTB_CLK = "NONE", REG_OUTPUT_CLK = "NONE";
  reg [17:0] held_a, held_b;
  reg [35:0] held_product;
  wire [17:0] a = REG_INPUTA_CLK == "CLK0" ? held_a : {`EIGHTEEN(A)};
  wire [17:0] b = REG_INPUTB_CLK == "CLK0" ? held_b : {`EIGHTEEN(B)};
  wire [35:0] product = {SIGNEDA, SIGNEDB, SOURCEA, SOURCEB} === 0 ? a * b : 36'bx;

  always @(posedge CLK0)
    if (CE0 && !RST0) {held_a, held_b, held_product} <= {`EIGHTEEN(A), `EIGHTEEN(B), product};
  assign {P35, P34, P33, P32, P31, P30, P29, P28, P27, P26, P25, P24, P23, P22, P21, P20, P19, P18, `EIGHTEEN(P)} =
    REG_OUTPUT_CLK == "CLK0" ? held_product : product;
endmodule
