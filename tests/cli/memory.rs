//! Memory at places that depend on the inputs, and loops whose length does.

use crate::support::{Project, main_with};

/// Checks a program with the tightest true claim in place of `CLAIM`, and with a false one.
#[track_caller]
fn holds_only(source: &str, true_claim: &str, false_claim: &str) {
    for (claim, verdict) in [(true_claim, "safe"), (false_claim, "unsafe")] {
        for model in ["LP64", "ILP32"] {
            let project = Project::new(&source.replace("CLAIM", claim));
            let result = project.expect(verdict, &format!("--data-model {model}"));
            assert!(
                verdict == "safe" || result["violation"]["property"] == "reach",
                "{result:#}"
            );
        }
    }
}

#[test]
fn padding_does_not_spoil_an_element_of_odd_size() {
    let source = "struct r { long double m; } g[4];
        int main(void) {
          if (any_int()) g[0] = (struct r){ 1 };
          g[(unsigned)any_int() % 4].m *= 2;
          assert(CLAIM);
        }";
    holds_only(source, "g[0].m <= 2", "g[0].m < 2");
}

#[test]
fn writes_to_an_allocation_of_unknown_size_are_told_apart() {
    let source = "int main(void) {
          int n = any_int(), i = any_int(), j = any_int();
          assume(0 <= i && i < n && 0 <= j && j < n && n < 100000);
          double *p = malloc(n * sizeof *p);
          p[i] = 1, p[j] = 2;
          assert(CLAIM);
          free(p);
        }";
    holds_only(source, "p[i] == (i == j ? 2 : 1)", "p[i] == 1");
}

#[test]
fn a_byte_written_far_into_an_array_shows_in_its_word() {
    let source = "unsigned words[5000];
        int main(void) {
          unsigned at = any_int();
          assume(at < sizeof words);
          ((unsigned char *)words)[at] = 0x80;
          assert(CLAIM);
        }";
    holds_only(
        source,
        "words[at / 4] == 0x80u << at % 4 * 8",
        "words[4321] != 0x800000",
    );
}

#[test]
fn a_list_of_unknown_length_is_built_and_freed() {
    let source = "struct node { struct node *next; float value; };
        int main(void) {
          struct node *head = 0;
          float sum = 0;
          int length = any_int();
          assume(length < 8);
          for (int i = 0; i < length; i++) {
            struct node *node = malloc(sizeof *node);
            *node = (struct node){ head, i }, head = node;
          }
          for (struct node *node; (node = head); free(node)) sum += node->value, head = node->next;
          assert(CLAIM);
        }";
    holds_only(source, "sum <= 21", "sum < 21");
}

#[test]
fn a_recursion_is_unwound_as_far_as_it_goes() {
    let source = "int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
        int main(void) { int n = any_int(); assume(n < 12); assert(CLAIM); }";
    holds_only(source, "fibonacci(n) <= 89", "fibonacci(n) < 89");
}

#[test]
fn a_loop_can_be_entered_in_the_middle() {
    let source = "int main(void) {
          int turns = 0; float x = 1;
          if (any_int()) goto halve;
        triple: x *= 3;
        halve: x /= 2;
          if (++turns < 6) goto triple;
          assert(CLAIM);
        }";
    holds_only(
        source,
        "x == 729.0f / 64 || x == 243.0f / 64",
        "x == 729.0f / 64",
    );
}

#[test]
fn only_what_alignment_promises_is_known_of_an_address() {
    let address = "double block[8]; unsigned long at = (unsigned long)block;";
    main_with(&format!(
        "{address} *(double *)((at + 7) & ~7ul) = 1; assert(at % 8 == 0);"
    ))
    .expect("safe", "");
    let verdicts = ["==", "!="].map(|relation| {
        main_with(&format!("{address} assert(at % 4096 {relation} 0);")).json("--verdict-only")
                ["verdict"]
                .clone()
    });
    assert!(!verdicts.contains(&"safe".into()), "{verdicts:?}");
}

#[test]
fn a_bug_too_deep_to_unwind_is_found_by_running() {
    let result = main_with(
        "float level = 0;
         for (;;) { float step = any_float(); assume(0 <= step && step <= 1); assert((level += step) < 2e5f); }",
    )
    .expect("unsafe", "--engine execute");
    assert!(result["inputs"].as_array().unwrap().len() >= 200_000);
}

#[test]
fn padding_that_is_copied_does_not_spoil_the_bit_field_beside_it() {
    let source = "struct r { unsigned a : 5, b : 7; } __attribute__((packed)) g[2], h;
        int main(void) {
          struct r one, two;
          one.a = 1, one.b = 2, two.a = 3, two.b = 4;
          g[0] = one;
          g[any_int() & 1] = *(any_int() ? &one : &two);
          *(any_int() ? &h : &g[1]) = g[0];
          assert(CLAIM);
        }";
    holds_only(
        source,
        "g[0].b + g[1].b + h.b <= 8",
        "g[0].b + g[1].b + h.b < 8",
    );
}
