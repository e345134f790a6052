// RUN: irkit-opt %s --set-target --split-input-file --verify-diagnostics

// expected-error @+1 {{'irkit.target' must be a dictionary with an 'isa' of avx512, avx2, neon, generic}}
module attributes {irkit.target = "avx2"} {}

// -----

// expected-error @+1 {{'irkit.target' must be a dictionary with an 'isa' of}}
module attributes {irkit.target = {isa = "z80"}} {}

// -----

// expected-error @+1 {{'irkit.target' must be a dictionary with an 'isa' of}}
module attributes {irkit.target = {isa = {name = "avx2"}}} {}

// -----

// expected-error @+1 {{'irkit.target' has 'cores', but takes positive vector_bytes,}}
module attributes {irkit.target = {isa = "avx2", cores = 2}} {}

// -----

// expected-error @+1 {{'irkit.target' has 'l2_bytes', but takes positive}}
module attributes {irkit.target = {isa = "avx2", l2_bytes = 0}} {}
