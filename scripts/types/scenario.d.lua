---@meta
-- The globals of a scenario file, besides Hark's own.

local harness = require("hark.scenario")

describe = harness.describe
it = harness.it
pending = harness.pending
before_each = harness.before_each
after_each = harness.after_each
scenario = harness.helpers
expect = require("hark.expect").expect
