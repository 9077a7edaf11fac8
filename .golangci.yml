version: "2"
run:
  build-tags: [compilers]
linters:
  enable: [depguard, errorlint, misspell, revive, unconvert, unparam]
  settings:
    depguard: # the layers of docs/architecture.md; tests may import anything
      rules:
        tensor:
          files: ["${base-path}/tensor/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/vktensor/vktensor, desc: "tensor knows no Vulkan and no shaders"}]
          allow:
            - github.com/vktensor/vktensor/tensor
            - github.com/vktensor/vktensor/internal/atomicfile
            - github.com/vktensor/vktensor/internal/fault
        reference:
          files: ["${base-path}/reference/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/vktensor/vktensor, desc: "reference shares nothing with the engine"}]
          allow:
            - github.com/vktensor/vktensor/tensor$
        vk:
          files: ["${base-path}/vk/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/vktensor/vktensor, desc: "vk knows nothing of ours"}]
          allow:
            - github.com/vktensor/vktensor/vk/api
        no-cgo:
          files: ["$all", "!${base-path}/engine/vulkango/**", "!${base-path}/examples/interop/**"]
          list-mode: lax
          deny: [{pkg: github.com/vulkan-go/vulkan, desc: "it needs cgo"}]
        shaders:
          files: ["${base-path}/shaders/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/vktensor/vktensor, desc: "shaders knows nothing of ours"}]
        engine:
          files: ["${base-path}/engine/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/vktensor/vktensor, desc: "engine imports tensor, vk and internal"}]
          allow:
            - github.com/vktensor/vktensor/tensor$
            - github.com/vktensor/vktensor/tensor/tensorfile
            - github.com/vktensor/vktensor/engine$
            - github.com/vktensor/vktensor/vk
            - github.com/vktensor/vktensor/internal/
        ops:
          files: ["${base-path}/ops/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/vktensor/vktensor, desc: "ops imports tensor, engine and internal"}]
          allow:
            - github.com/vktensor/vktensor/tensor$
            - github.com/vktensor/vktensor/engine$
            - github.com/vktensor/vktensor/internal/
        expr:
          files: ["${base-path}/expr/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/vktensor/vktensor, desc: "expr imports tensor, engine, ops and internal"}
            - {pkg: github.com/vktensor/vktensor/internal/plan, desc: "expr is a layer over ops, and plans nothing"}
          allow:
            - github.com/vktensor/vktensor/tensor$
            - github.com/vktensor/vktensor/engine$
            - github.com/vktensor/vktensor/ops
            - github.com/vktensor/vktensor/internal/
        internal:
          files: ["${base-path}/internal/**", "!${base-path}/internal/{settings,fused}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/vktensor/vktensor, desc: "internal imports tensor and shaders"}]
          allow:
            - github.com/vktensor/vktensor/tensor$
            - github.com/vktensor/vktensor/shaders
            - github.com/vktensor/vktensor/internal/
        examples:
          files: ["${base-path}/examples/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/vktensor/vktensor, desc: "examples use only the public API"}]
          allow:
            - github.com/vktensor/vktensor/tensor
            - github.com/vktensor/vktensor/reference
            - github.com/vktensor/vktensor/engine
            - github.com/vktensor/vktensor/ops
            - github.com/vktensor/vktensor/expr
        engine-knows-no-operation:
          files: ["${base-path}/engine/**", "${base-path}/internal/{launch,restride,settings,space}/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/vktensor/vktensor/internal/plan, desc: "the engine knows no operation"}
            - {pkg: github.com/vktensor/vktensor/internal/function, desc: "the engine knows no operation"}
            - {pkg: github.com/vktensor/vktensor/internal/table, desc: "the engine knows no operation"}
    errorlint:
      errorf: false # a lower layer's error is sometimes quoted on purpose, to keep its type out of the API
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: unreachable-code
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
