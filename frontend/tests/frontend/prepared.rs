//! The program that the passes leave.

use crate::compile;
use fpverify_cfa::{Action, BlockId, Body, Id, Operand, Program, Property, Transfer};
use fpverify_frontend::{Preparation, prepare};

fn prepared() -> Program {
    let text = "static const float gains[2] = {0.5f, 2};
        int scale(float x, int i) { if (i < 0) return 0; return x * gains[i]; }";
    let mut preparation = Preparation {
        function: Some("scale".into()),
        ..Preparation::default()
    };
    preparation.instrumentation.properties = [Property::Undefined].into_iter().collect();
    prepare(compile(text).unwrap(), &preparation)
        .unwrap()
        .program
}

#[test]
fn a_program_can_be_printed() {
    insta::assert_snapshot!(prepared());
}

#[test]
fn a_malformed_program_is_noticed() {
    let broken = |harm: fn(&mut Body)| {
        let mut program = prepared();
        let scale = program.functions_named("scale").next().unwrap();
        harm(program.functions[scale].body.as_mut().unwrap());
        program.validate().unwrap_err().rule
    };
    assert_eq!(prepared().validate(), Ok(()));
    let stray_jump = broken(|body| {
        body.blocks[BlockId::new(0)].terminator.transfer = Transfer::Jump(BlockId::new(99));
    });
    assert_eq!(stray_jump, "leads to a block that does not exist");
    let null_condition = broken(|body| {
        let first = &mut body.blocks[BlockId::new(0)].instructions;
        first.push(first[0].clone());
        first[0].action = Action::Assume(Operand::Null);
    });
    assert_eq!(null_condition, "has an operand of the wrong sort");
    let lost_parameter = broken(|body| body.parameters.clear());
    assert!(lost_parameter.ends_with("never written"));
}
