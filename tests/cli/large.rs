//! Programs whose encoding must grow no faster than they do, with bounds on either side of the truth.

use crate::support::{Project, main_with};

const UNIT: &str =
    "float unit(void) { float x = any_float(); assume(0 <= x && x <= 1); return x; }";

#[test]
fn an_array_of_unknown_length_is_summed() {
    let options = "--function sum --length a=n --range n=0..1000 --range a=0..1";
    for (count, limit, verdict) in [
        ("n", 1000, "safe"),
        ("n", 990, "unsafe"),
        ("n + (n == 700)", 1000, "unsafe"),
    ] {
        let source = format!(
            "void sum(const float *a, int n) {{
               float s = 0;
               for (int i = 0; i < {count}; i++) s += a[i];
               assert(s <= {limit});
             }}"
        );
        Project::new(&source).expect(verdict, options);
    }
}

#[test]
fn only_the_elements_that_a_loop_has_filled_are_known() {
    for (array, count, claim, verdict) in [
        ("float a[100]", "n", "a[i] >= 0", "safe"),
        ("float a[100]", "n + (n == 70)", "1", "unsafe"),
        ("float a[100] = {0}", "100", "a[i] <= 2", "safe"),
        ("float a[100] = {0}", "n", "a[i] >= 1", "safe"),
        ("float a[100] = {0}", "n + (n == 70)", "a[i] >= 1", "unsafe"),
    ] {
        let source = format!(
            "{UNIT}
             int main(void) {{
               {array};
               int n = any_int();
               assume(0 <= n && n <= 100);
               for (int i = 0; i < n; i++) a[i] = 1 + unit();
               for (int i = 0; i < {count}; i++) {{ volatile float read = a[i]; assert({claim}); }}
             }}"
        );
        Project::new(&source).expect(verdict, "");
    }
}

#[test]
fn each_of_many_exits_keeps_its_own_state() {
    for (claim, verdict) in [
        ("i == 0 || a[i - 1] == i", "safe"),
        ("a[i] == 0", "safe"),
        ("a[41] == 0 || a[42] != 0", "unsafe"),
    ] {
        let body = format!(
            "int a[71] = {{0}}, i = 0;
             for (; i < 70 && any_int(); i++) a[i] = i + 1;
             assert({claim});"
        );
        main_with(&body).expect(verdict, "");
    }
}

#[test]
fn a_loop_that_only_an_engine_sees_the_end_of_is_proved() {
    let body = "float x = any_float(); int turns = 0;
        for (;;) { assume(x * x < 0 || turns++ < 3); assert(turns < 10); }";
    main_with(body).expect("safe", "");
}

#[test]
fn an_integer_can_hold_any_of_several_addresses() {
    for (claim, verdict) in [("a[1] + b[1] + c[0] == 7", "safe"), ("b[1] == 0", "unsafe")] {
        let body = format!(
            "int a[2] = {{0}}, b[2] = {{0}}, c[1] = {{0}};
             unsigned long address = any_int() ? (unsigned long)a : (unsigned long)b;
             address += sizeof(int);
             if (any_int()) address = (unsigned long)c;
             *(int *)address = 7;
             assert({claim});"
        );
        main_with(&body).expect(verdict, "");
    }
}

#[test]
fn writes_at_unknown_places_stay_on_their_own_paths() {
    for (after, claim, verdict) in [
        ("", "a[i] == 1", "safe"),
        ("if (c) a[j] = 2;", "a[i] == (c && i == j ? 2 : 1)", "safe"),
        ("if (c) a[j] = 2;", "a[i] == 1", "unsafe"),
        ("if (c) clear(a);", "a[i] == !c", "safe"),
        ("clear(a); a[5] = 3;", "a[i] == (i == 5 ? 3 : 0)", "safe"),
        ("if (c) { a[j] = 2; return 0; }", "a[i] == 1", "safe"),
    ] {
        let body = format!(
            "int a[1000] = {{0}}, i = any_int(), j = any_int(), c = any_int();
             assume(0 <= i && i < 1000 && 0 <= j && j < 1000);
             a[i] = 1; {after} assert({claim});"
        );
        let clear = "#define clear(a) __builtin_memset(a, 0, sizeof a)";
        main_with(&format!("\n{clear}\n{body}")).expect(verdict, "");
    }
}

#[test]
fn many_updates_at_unknown_places_are_bounded_by_their_number() {
    for (count, update, claim, verdict) in [
        (5000, "bins[i]++", "bins[7] <= 5000", "safe"),
        (80, "bins[i]++", "bins[7] < 80", "unsafe"),
        (80, "bins[i]--", "bins[7] > -80", "unsafe"),
        (80, "bins[i]++", "bins[999] < 500", "unsafe"),
        // A range of all that is written cannot show this.
        (80, "bins[i]++", "bins[998] == 0", "safe"),
        (
            80,
            "bins[i] = 1; ((char *)bins)[29] = turn == 79",
            "bins[7] < 256",
            "unsafe",
        ),
    ] {
        let body = format!(
            "static int bins[1000] = {{[999] = 500}};
             for (int turn = 0; turn < {count}; turn++) {{
               int i = any_int();
               assume(0 <= i && i < 500);
               {update};
             }}
             assert({claim});"
        );
        main_with(&body).expect(verdict, "");
    }
}

#[test]
fn an_input_of_an_impossible_path_says_nothing_of_the_others() {
    for (ty, any) in [("int", "any_int"), ("float", "any_float")] {
        let body = format!(
            "static {ty} stored;
             {ty} result;
             if (any_int()) {{
               {ty} x = {any}();
               int n = any_int();
               assume(x >= 0); assume(x <= 60);
               stored = 100;
               if (n > 3) stored = x;
               assume(stored > 50); assume(x < 10); assume(n > 3);
               result = stored;
             }} else result = {any}();
             assert(!(result > 5));"
        );
        main_with(&body).expect("unsafe", "");
    }
}
