package table

// Enum is the values that a shader's constant can take.
type Enum struct {
	Name, Doc string
	Zero      Value // what an unset constant means
	Others    []Value
}

// Value is one value of an Enum. Its name is in lower case, with hyphens between words.
type Value struct{ Name, Doc string }

// Enums are those that need no table of their own.
var Enums = []Enum{
	{
		Name: "Access", Doc: "how a run of consecutive coordinates lies in memory",
		Zero: Value{"strided", "any stride"},
		Others: []Value{
			{"aligned", "stride 1, starting at a multiple of its length"},
			{"shifted", "stride 1, starting anywhere"},
			{"repeated", "stride 0"},
		},
	},
	{
		Name: "Rounding", Doc: "a way to take a real value to an integer",
		Zero:   Value{"half-even", "to the nearest, and ties to even"},
		Others: []Value{{"half-up", "floor(x + 1/2)"}, {"toward-zero", "truncate"}},
	},
	{
		Name: "Division", Doc: "a scale that integers can apply exactly",
		Zero:   Value{"unscaled", "1"},
		Others: []Value{{"by-power-of-two", "a shift"}, {"by-255", "1/255"}},
	},
	{
		Name: "Accumulator", Doc: "what a running sum is held in",
		Zero:   Value{"in-float", "f32, with compensation"},
		Others: []Value{{"in-word", "i32, where it is sure to fit"}, {"in-long", "64 bits"}},
	},
	{
		Name: "RowOperation", Doc: "what is done to each row",
		Zero: Value{"softmax", "exp(x - max) / Σ exp(x - max)"},
		Others: []Value{
			{"layer-norm", "(x - mean) / √(variance + ε)"},
			{"rms-norm", "x / √(mean(x²) + ε)"},
		},
	},
	{
		Name: "Stage", Doc: "what a pass over rows does",
		Zero: Value{"whole-rows", "all of the operation, on rows that are one piece"},
		Others: []Value{
			{"summarize-pieces", "finds a summary of each piece"},
			{"finish-pieces", "finishes each piece, from its row's merged summary"},
		},
	},
}
