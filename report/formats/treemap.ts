import { hierarchy, treemap, treemapSquarify } from 'd3-hierarchy';
import { groupBy } from '../../core/lists.ts';
import type { CrdSize, Level, Report, SchemaTree } from '../../core/generated/report.ts';
import { visible } from './cells.ts';

/** Left, top, width and height, in percent of the space that the tile's parent has. */
type Box = readonly number[];

export type Tile = {
  readonly name: string;
  readonly bytes: number;
  readonly level?: Level;
  readonly children: readonly Tile[];
  /** Its place while its parent fills the map, and while its parent is itself one tile of the map. */
  readonly boxes?: readonly [Box, Box];
};

/** Width over height. The style sheet gives the map the same shape. */
const MAP_SHAPE = 2.4;

/** Lays out every zoom step in advance, so the page needs no library. Outside a payload, API groups stand for operators. */
export function treemapOf({ name, crds }: Report): Tile {
  const groups = groupBy(crds, (crd) => crd.operator ?? crd.name.slice(crd.name.indexOf('.') + 1));
  const parent = (label: string, children: Tile[]): Tile => ({
    name: visible(label),
    bytes: children.reduce((sum, { bytes }) => sum + bytes, 0),
    children,
  });
  const operators = [...groups].map(([label, members]) => parent(label, members.map(crdTile)));
  return laidOut(parent(name, operators), MAP_SHAPE);
}

function crdTile({ name, bytes, level, tree }: CrdSize): Tile {
  const tileOf = (part: SchemaTree): Tile => ({
    name: visible(part.name),
    bytes: part.bytes,
    children: part.children?.map(tileOf) ?? [],
  });
  const versions = tree?.children?.map(tileOf) ?? [];
  // A sole version would be a zoom step that shows one tile.
  const children = versions.length === 1 ? (versions[0]?.children ?? []) : versions;
  return { name: visible(name), bytes, level, children };
}

function laidOut(tile: Tile, shapeAsTile: number): Tile {
  if (tile.children.length === 0) return tile;
  const rest = tile.bytes - tile.children.reduce((sum, { bytes }) => sum + bytes, 0);
  const children = [
    ...tile.children.toSorted((a, b) => b.bytes - a.bytes),
    ...(rest > 0 ? [{ name: '(the rest)', bytes: rest, children: [] }] : []),
  ];
  const [large, small] = [boxesOf(children, MAP_SHAPE), boxesOf(children, shapeAsTile)];
  return {
    ...tile,
    children: children.map((child, i) => {
      const [, , width = 0, height = 0] = large[i] ?? [];
      const shape = width > 0 && height > 0 ? (MAP_SHAPE * width) / height : 1;
      return { ...laidOut(child, shape), boxes: [large[i] ?? [], small[i] ?? []] };
    }),
  };
}

function boxesOf(tiles: readonly Tile[], shape: number): Box[] {
  const top: Tile = { name: '', bytes: 0, children: tiles };
  const root = hierarchy(top, (tile) => (tile === top ? tiles : undefined)).sum(({ bytes }) => bytes);
  const { children = [] } = treemap<Tile>().tile(treemapSquarify).size([shape, 1])(root);
  return children.map(({ x0, y0, x1, y1 }) =>
    [x0 / shape, y0, (x1 - x0) / shape, y1 - y0].map((share) => Math.round(share * 10_000) / 100),
  );
}
