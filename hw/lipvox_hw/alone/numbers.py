"""The sizes, number formats and timings that the microcode and its twin share."""

from enum import IntEnum

from lipvox_hw.contract.sizes import CoreSizes

#: The iCEBreaker's core. The rows that it goes without leave room in its memory for the engine's data.
SIZES = CoreSizes("icebreaker", lanes=1, depth=2660, cycles=6)
#: What an iCE40's PLL makes from 12 MHz that divides best into the microphone's rate: 16,000.6 Hz.
CLOCK_HZ = 26_625_000
LINE_BAUD, CONSOLE_BAUD = 115_200, 1_000_000

# The microphone

SAMPLE_RATE = 16_000
I2S_CLOCKS, I2S_BITS = 64, 24  #: a sample's clock cycles, and the bits that the microphone gives
#: Of those the board keeps so many. Their low 16 are its full scale, which is a gain of 18 dB.
SAMPLE_BITS = 19
OFFSET_BITS = 13  #: the microphone's offset is its mean over about 2**13 samples
HALF_MIN, HALF_MAX = -(2**15), 2**15 - 1

# The front end. "Qn" is a number with n bits after the binary point.

HOP, WINDOW, FFT_SIZE = 160, 400, 512
BINS = FFT_SIZE // 2
BANDS, CEPSTRA, TAPS = 32, 20, 8
#: Frames around the one that is coded: those that the taps can reach, and those that give the peak.
TAPS_BEFORE, PEAK_BEFORE, AFTER = 13, 30, 6
#: From the end of a frame's sound until the core has scored it.
DELAY_FRAMES = AFTER + 1

MEAN = round(2**15 / WINDOW)  #: Q15
SCALED_BITS = 14  #: each window is scaled to fit so many, which the FFT then cannot overflow
SINE_BITS = 14
PLACE_BITS = 9  #: of a bin's place among the bands
EMPTY_BITS = 20  #: bands with less than 2**-20 of their frame's power all look alike
#: A level is a power's log2 in Q8. Both of the tables below have 2**TABLE_BITS entries for an octave.
LEVEL_BITS, TABLE_BITS, POWER_BITS = 8, 7, 14
#: Quieter than the last bit of a sample. A microphone that stays so is taken to be unplugged.
SILENT_LEVEL = 5811
ROOT = round(0.15 * 2**14)  #: Q14
ROOT_OCTAVES, INVERSE_OCTAVES = 4, 22  #: a root and its inverse are scaled up by these, to fill 16 bits
PROJECTION_BITS, PROJECTED_SHIFT = 8, 12
SYMBOL_SHIFT = PROJECTION_BITS + INVERSE_OCTAVES - PROJECTED_SHIFT

# The decision


class Node(IntEnum):
    """The network is built so that its replies tell all that the decision needs."""

    PAUSE = 0  #: the background and a filler loop here, and every word starts here
    WORD = 1  #: every word ends here, and a frame of background leads back
    BACKGROUND = 2  #: a dead end, one frame of background away from the pause
    COHORT = 3  #: a dead end, one frame of general speech away from it


FILLER_COST = 55
COHORT_BIAS = 255  #: keeps the cohort from being a frame's least emission
PROGRESS_COST = 15  #: a word has ended when it beats the pause by more than this
SETTLED_COST = 60  #: the pause is this near to the best path of all when no word is under way
CHANCE_GAIN = 25  #: by this much, some state beats the background in any noise
MARGIN_COST = 24  #: a frame: no wider lead over the next best word is worth more

# In frames.
HISTORY = 512
BEFORE, HOLD = 20, 15  #: speech this near to a word counts against it
LONG_HOLD, LONGEST_WAIT = 45, 100
LONGEST_WORD = HISTORY - BEFORE - LONGEST_WAIT
SHARED = 10  #: two commands said in one breath may both claim this many
STROBE = 10

#: What is known of a word that has ended. The judge is given the log2 of each.
SIGNS = ("excess", "least", "gain", "own", "cohort", "margin", "before", "after", "frames", "usual")
#: The judge has one hidden layer. Its weights are Q10, and its last input is the constant JUDGE_BIAS.
HIDDEN, JUDGE_BITS, JUDGE_BIAS = 8, 10, 16 << LEVEL_BITS
#: A misfit is the log odds of a wrong word in Q8. The table of confidences has a step of 2**5 of them.
CONFIDENCE_SHIFT, CONFIDENCES = 5, 256
CONFIDENCE_SCALE = 2  #: log odds for each unit of the confidence's own
