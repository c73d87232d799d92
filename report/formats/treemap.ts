import { groupBy, sum } from '../../core/lists.ts';
import type { CrdSize, Level, Report, SchemaTree } from '../../core/generated/report.ts';
import { visible } from './cells.ts';

/** The page lays the tiles out, since only it knows how much room there is. Children are largest first. */
export type Tile = {
  readonly name: string;
  readonly bytes: number;
  readonly level?: Level;
  readonly children: readonly Tile[];
};

const sizeOf = (tiles: readonly Tile[]): number => sum(tiles.map(({ bytes }) => bytes));

function tileOf(name: string, parts: readonly Tile[], bytes = sizeOf(parts)): Tile {
  const rest = parts.length > 0 ? bytes - sizeOf(parts) : 0;
  const children = [
    ...parts.toSorted((a, b) => b.bytes - a.bytes),
    ...(rest > 0 ? [{ name: '(the rest)', bytes: rest, children: [] }] : []),
  ];
  return { name: visible(name), bytes, children };
}

const partTile = ({ name, bytes, children = [] }: SchemaTree): Tile => tileOf(name, children.map(partTile), bytes);

function crdTile({ name, bytes, level, tree }: CrdSize): Tile {
  const versions = tree?.children ?? [];
  // A sole version would be a zoom step that shows one tile.
  const children = versions.length === 1 ? versions[0]?.children : versions;
  return { ...partTile({ name, bytes, children }), level };
}

/** Outside a payload, API groups stand for operators. */
export function treemapOf({ name, crds }: Report): Tile {
  const groups = groupBy(crds, (crd) => crd.operator ?? crd.name.slice(crd.name.indexOf('.') + 1));
  return tileOf(
    name,
    [...groups].map(([label, members]) => tileOf(label, members.map(crdTile))),
  );
}
