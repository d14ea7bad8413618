//! Finds loops: the strongly connected parts of the graph of what ran. Without the edges into its
//! head, the connected parts of a loop are the loops inside it.

use std::cmp::Reverse;

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::timing::{Flow, Profile};

/// No instruction or packet has more bytes.
const LONGEST: u64 = 16;
/// Loops that are nested more deeply count as part of the one around them.
const DEEPEST: u32 = 16;

/// A loop, without the loops inside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// The address at which it is entered most.
    pub head: u64,
    /// How often that ran.
    pub passes: u64,
    /// How often it was entered.
    pub entries: u64,
    /// Where its instructions are, in order.
    pub addresses: Vec<u64>,
    /// The way that most passes take, from the head. Empty if that has a call or another loop.
    pub path: Vec<u64>,
    /// The cycles that are charged to its instructions.
    pub cycles: u64,
}

/// What to look for.
pub struct Search<'a> {
    /// Loops with fewer cycles of their own are left out.
    pub least_cycles: u64,
    /// The first address of the function around an address.
    pub function_of: &'a dyn Fn(u64) -> Option<u64>,
    /// The last and the first instruction of code whose copies in a row were counted as one.
    pub seam: Option<(u64, u64)>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// `None` stands for the targets of all of a function's indirect jumps.
    address: Option<u64>,
    executions: u64,
    cycles: u64,
    calls: bool,
}

/// An edge has the number of times that it was taken.
type Graph = DiGraph<Node, u64>;

impl Search<'_> {
    /// The loops of a profile, with the most cycles first.
    pub fn run(&self, profile: &Profile) -> Vec<Loop> {
        let (graph, mut loops) = (self.graph(profile), Vec::new());
        for part in cyclic_parts(&graph) {
            self.descend(&graph, &part, 0, &mut loops);
        }
        loops.sort_by_key(|found| (Reverse(found.cycles), found.head));
        loops
    }

    fn graph(&self, profile: &Profile) -> Graph {
        let mut ran: Vec<_> =
            profile.instructions.iter().filter(|it| it.1.executions > 0).collect();
        ran.sort_unstable_by_key(|&(&address, _)| address);
        let mut graph = Graph::new();
        for &(&address, tally) in &ran {
            let (executions, cycles) = (tally.executions, tally.total());
            graph.add_node(Node { address: Some(address), executions, cycles, calls: false });
        }
        let node = |at| ran.binary_search_by_key(&at, |it| *it.0).ok().map(NodeIndex::new);

        let mut flows: Vec<_> = profile.flows.iter().collect();
        flows.sort_unstable();
        let mut onward: Vec<_> = ran.iter().map(|(_, tally)| tally.executions).collect();
        let mut indirect = Vec::new();
        for (&(from, flow), &count) in flows {
            let Some(from) = node(from) else { continue };
            let mut unknown = 0;
            match flow {
                Flow::Call => {
                    graph[from].calls = true;
                    continue;
                }
                Flow::Return => {}
                Flow::Indirect => unknown = count,
                Flow::To(target) => {
                    if let Some(to) = node(target) {
                        // A packet that ends two hardware loops has only one of its targets noted.
                        unknown = count.saturating_sub(graph[to].executions);
                        graph.add_edge(from, to, count - unknown);
                    }
                }
            }
            indirect.extend((unknown > 0).then_some((from, unknown)));
            onward[from.index()] = onward[from.index()].saturating_sub(count);
        }
        for (place, (&(&address, _), mut count)) in ran.iter().zip(onward).enumerate() {
            let next = ran.get(place + 1).filter(|(next, _)| **next - address <= LONGEST);
            let mut link = |to: usize, most: u64| {
                let taken = count.min(most);
                count -= taken;
                if taken > 0 {
                    graph.add_edge(NodeIndex::new(place), NodeIndex::new(to), taken);
                }
            };
            link(place + 1, next.map_or(0, |(_, tally)| tally.executions));
            if let Some(first) = self.seam.filter(|it| it.0 == address).and_then(|it| node(it.1)) {
                link(first.index(), ran[first.index()].1.executions - 1);
            }
        }
        self.link_indirect(&mut graph, &indirect);
        graph
    }

    /// An indirect jump leads to those instructions of its function that ran more often than other
    /// edges explain.
    fn link_indirect(&self, graph: &mut Graph, jumps: &[(NodeIndex, u64)]) {
        let (instructions, mut hubs) = (graph.node_indices(), FxHashMap::default());
        for &(from, count) in jumps {
            if let Some(function) = graph[from].address.and_then(self.function_of) {
                let hub = *hubs.entry(function).or_insert_with(|| graph.add_node(Node::default()));
                graph.add_edge(from, hub, count);
            }
        }
        for node in instructions.filter(|_| !hubs.is_empty()) {
            let (unexplained, address) = (entries(graph, node), graph[node].address);
            let function = address.filter(|_| unexplained > 0).and_then(self.function_of);
            if let Some(&hub) =
                function.filter(|_| function != address).and_then(|it| hubs.get(&it))
            {
                graph.add_edge(hub, node, unexplained);
            }
        }
    }

    fn descend(&self, graph: &Graph, part: &[NodeIndex], depth: u32, loops: &mut Vec<Loop>) {
        if part.iter().map(|&node| graph[node].cycles).sum::<u64>() < self.least_cycles.max(1) {
            return;
        }
        let whole = subgraph(graph, part);
        let entries = |node| entries(&whole, node);
        let instructions = whole.node_indices().filter(|&node| whole[node].address.is_some());
        let Some(head) = instructions.max_by_key(|&node| (entries(node), Reverse(node))) else {
            return;
        };
        let mut opened = whole.clone();
        opened.retain_edges(|it, edge| it.edge_endpoints(edge).is_some_and(|(_, to)| to != head));
        let mut inner = FxHashSet::default();
        for part in cyclic_parts(&opened).filter(|_| depth < DEEPEST) {
            self.descend(&opened, &part, depth + 1, loops);
            inner.extend(part);
        }

        let own = || whole.node_indices().filter(|it| !inner.contains(it)).map(|it| whole[it]);
        let found = Loop {
            head: whole[head].address.unwrap_or_default(),
            passes: whole[head].executions,
            entries: whole.node_indices().map(entries).sum::<u64>().max(1),
            addresses: own().filter_map(|node| node.address).collect(),
            path: usual_path(&whole, head, inner.clone()).unwrap_or_default(),
            cycles: own().map(|node| node.cycles).sum(),
        };
        loops.extend((found.cycles >= self.least_cycles.max(1)).then_some(found));
    }
}

/// How often a node ran without coming from another of the graph.
fn entries(graph: &Graph, node: NodeIndex) -> u64 {
    let from_inside = graph.edges_directed(node, Incoming).map(|edge| edge.weight()).sum();
    graph[node].executions.saturating_sub(from_inside)
}

/// Each with its nodes in order.
fn cyclic_parts(graph: &Graph) -> impl Iterator<Item = Vec<NodeIndex>> {
    let parts = kosaraju_scc(graph).into_iter();
    parts.filter(|part| part.len() > 1 || graph.contains_edge(part[0], part[0])).map(|mut part| {
        part.sort_unstable();
        part
    })
}

fn subgraph(graph: &Graph, nodes: &[NodeIndex]) -> Graph {
    let mut part = Graph::new();
    let places: Vec<_> = nodes.iter().map(|&node| part.add_node(graph[node])).collect();
    for (&node, &from) in nodes.iter().zip(&places) {
        for edge in graph.edges_directed(node, Outgoing) {
            if let Ok(to) = nodes.binary_search(&edge.target()) {
                part.add_edge(from, places[to], *edge.weight());
            }
        }
    }
    part
}

/// Follows the most taken edges round to `head`, unless they lead to a call or a `closed` node.
fn usual_path(
    graph: &Graph,
    head: NodeIndex,
    mut closed: FxHashSet<NodeIndex>,
) -> Option<Vec<u64>> {
    let (mut path, mut node) = (Vec::new(), head);
    while closed.insert(node) && !graph[node].calls {
        path.extend(graph[node].address);
        node = graph.edges_directed(node, Outgoing).max_by_key(|edge| *edge.weight())?.target();
        if node == head {
            return Some(path);
        }
    }
    None
}
