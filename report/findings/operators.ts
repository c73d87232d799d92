import { compareText } from '../../core/json/json.ts';
import { groupBy, unique } from '../../core/lists.ts';
import { imagesOf } from '../../core/kube/pods.ts';
import type { IndexedOperator } from '../../core/generated/index.ts';
import type { ImageChange, Move, OperatorChange } from '../../core/generated/report.ts';
import { splitImage } from '../../core/kube/image.ts';
import { isCrd, type Snapshot } from '../input/snapshot.ts';
import { differingPairs, type Comparison } from './comparison.ts';

const operatorsOf = ({ index }: Snapshot): Map<string, IndexedOperator> =>
  new Map(index?.operators.map((operator) => [operator.name, operator]));

export function operatorChanges(comparison: Comparison): OperatorChange[] {
  const [was, now] = [operatorsOf(comparison.base), operatorsOf(comparison.head)];
  const differing = [...differingPairs(comparison).map(({ after }) => after), ...comparison.removed];
  const touched = new Set(differing.map(({ operator }) => operator));
  return unique([...was.keys(), ...now.keys()])
    .toSorted(compareText)
    .flatMap((name): OperatorChange[] => {
      const [before, after] = [was.get(name)?.version, now.get(name)?.version];
      if (!was.has(name)) return [{ name, change: 'added', after }];
      if (!now.has(name)) return [{ name, change: 'removed', before }];
      return touched.has(name) || before !== after ? [{ name, change: 'updated', before, after }] : [];
    });
}

export function movesIn({ pairs }: Comparison): Move[] {
  return pairs.flatMap(({ before, after }) => {
    const [from, to] = [before?.operator, after.operator];
    return isCrd(after) && from && to && from !== to ? [{ crd: after.name, from, to }] : [];
  });
}

type ImageUse = { readonly image: string; readonly operator?: string };

export function imageUses({ index, entries }: Snapshot): ImageUse[] {
  if (!index) return entries.flatMap(({ object }) => imagesOf(object()).map((image) => ({ image })));
  return index.operators.flatMap(({ name, images }) => images.map((image) => ({ image, operator: name })));
}

const repositoryOf = ({ image }: ImageUse): string => splitImage(image).name;

export function imageChanges({ base, head }: Comparison): ImageChange[] {
  const [was, now] = [imageUses(base), imageUses(head)];
  // Another operator may go on using the old image, so uses are compared, unless one side knows no operators.
  const keyOf = ({ image, operator }: ImageUse): string => (base.index && head.index ? `${operator} ${image}` : image);
  const onlyIn = (uses: readonly ImageUse[], others: readonly ImageUse[]): Map<string, ImageUse[]> => {
    const known = new Set(others.map(keyOf));
    return groupBy(
      uses.filter((use) => !known.has(keyOf(use))),
      repositoryOf,
    );
  };
  const [gone, come] = [onlyIn(was, now), onlyIn(now, was)];
  const references = (uses: readonly ImageUse[]): string[] => unique(uses.map(({ image }) => image)).toSorted();
  return unique([...gone.keys(), ...come.keys()])
    .toSorted(compareText)
    .map((repository) => {
      const [before, after] = [gone.get(repository) ?? [], come.get(repository) ?? []];
      const operators = unique([...before, ...after].flatMap(({ operator }) => operator ?? [])).toSorted();
      return { repository, before: references(before), after: references(after), operators };
    })
    .filter(({ before, after }) => before.join() !== after.join());
}
