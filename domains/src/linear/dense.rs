//! Forms over numbered symbols that range from -1 to 1, with a weight for each in one arena.

use super::chebyshev;
use super::form::{Form, Storage, Weights};
use super::lanes::{Block, LANES, total, vectorized};

/// Where a [`Dense`] storage has the weights of a form.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    start: u32,
    blocks: u32,
}

impl Weights for Row {
    const TINY: f64 = 1e-300;
}

/// A form of a [`Dense`] storage. It is void once that is cleared.
pub type DenseForm = Form<Row>;

/// The weights of all forms of one evaluation.
#[derive(Debug, Default)]
pub struct Dense {
    blocks: Vec<Block>,
    parts: Vec<(f64, Row)>,
    /// Whether the first block of symbols is one input and its Chebyshev polynomials.
    pub has_polynomials: bool,
    /// Blocks multiplied and added so far.
    pub work: u64,
}

impl Dense {
    /// Forgets all forms.
    pub fn clear(&mut self) {
        self.blocks.clear();
    }

    /// The number of weights stored.
    pub fn size(&self) -> usize {
        self.blocks.len() * LANES
    }

    /// The weight of each symbol. Those beyond the end are zero.
    #[inline]
    pub fn weights(&self, form: &DenseForm) -> &[f64] {
        self.row(form).as_flattened()
    }

    /// The same in blocks.
    #[inline(always)]
    pub fn row(&self, form: &DenseForm) -> &[Block] {
        &self.blocks[form.weights.start as usize..][..form.weights.blocks as usize]
    }

    /// The same real, with its error as the weight of a symbol that is newer than all in the form.
    pub fn name_error(&mut self, form: DenseForm, symbol: usize) -> DenseForm {
        debug_assert!(self.weights(&form).iter().skip(symbol).all(|&it| it == 0.0));
        let (old, start) = (form.weights.start as usize, self.blocks.len());
        // The weights may be those of another form too, and so are copied.
        self.blocks
            .extend_from_within(old..old + form.weights.blocks as usize);
        self.blocks.resize(start + symbol / LANES + 1, [0.0; LANES]);
        self.blocks[start + symbol / LANES][symbol % LANES] = form.error;
        Form {
            weights: self.row_from(start),
            radius: (form.radius + form.error).next_up(),
            error: 0.0,
            ..form
        }
    }

    fn row_from(&self, start: usize) -> Row {
        let (start, blocks) = (start as u32, (self.blocks.len() - start) as u32);
        Row { start, blocks }
    }

    fn add_block(&mut self, form: Form<Block>) -> DenseForm {
        self.blocks.push(form.weights);
        Form {
            weights: self.row_from(self.blocks.len() - 1),
            radius: form.radius,
            ..Form::around(form.center, form.error)
        }
    }
}

impl Storage for Dense {
    type Weights = Row;

    #[inline]
    fn add(&mut self, factor: f64, row: &Row) {
        self.work += 1;
        if row.blocks > 0 && factor != 0.0 {
            self.parts.push((factor, *row));
            self.work += u64::from(row.blocks);
        }
    }

    #[inline]
    fn finish(&mut self) -> (Row, f64, usize) {
        self.work += 8;
        let Some(blocks) = self.parts.iter().map(|(_, row)| row.blocks).max() else {
            return (Row::default(), 0.0, 0);
        };
        let start = self.blocks.len();
        let radius = vectorized(
            #[inline(always)]
            || append_sum(&mut self.blocks, &self.parts, blocks),
        );
        self.parts.clear();
        (self.row_from(start), radius, blocks as usize)
    }

    #[inline]
    fn product_of_deviations(&mut self, forms: [&DenseForm; 2]) -> Option<DenseForm> {
        self.has_polynomials.then(|| {
            self.work += 40;
            let product =
                chebyshev::product(forms.map(|it| chebyshev::part(self.row(it), it.error)));
            self.add_block(product)
        })
    }

    #[inline]
    fn truncated(&mut self, form: &DenseForm) -> Option<DenseForm> {
        self.has_polynomials.then(|| {
            let (part, center) = (chebyshev::part(self.row(form), 0.0), form.center);
            self.add_block(Form {
                center,
                error: 0.0,
                ..part
            })
        })
    }
}

/// Appends the weighted sum of some rows, and gives the sum of the sizes of its entries.
#[inline(always)]
fn append_sum(store: &mut Vec<Block>, parts: &[(f64, Row)], blocks: u32) -> f64 {
    let mut sizes = [0.0; LANES];
    for block in 0..blocks {
        let mut sum = [0.0; LANES];
        for &(weight, Row { start, blocks }) in parts {
            if block < blocks {
                let row = &store[(start + block) as usize];
                for lane in 0..LANES {
                    sum[lane] += weight * row[lane];
                }
            }
        }
        for lane in 0..LANES {
            sizes[lane] += sum[lane].abs();
        }
        store.push(sum);
    }
    total(&sizes)
}
