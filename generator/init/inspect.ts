import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Format } from '../model/manifest.ts';
import { statOf } from '../../io/files.ts';
import { detectFormat } from '../render/input.ts';

const CHART_FOLDERS = ['charts', 'helm', 'deploy/charts', 'deploy/helm'];
const PLAIN_PLACES = ['dist/install.yaml', 'deploy', 'manifests'];

export type Findings = { readonly inside?: string; readonly format?: Format };

/** Where in a folder the manifests are, and in what format. A bundle comes first: it names released images. */
export function inspect(folder: string, isRepository: boolean): Findings {
  const at = (inside = ''): Format | undefined => detectFormat({ path: join(folder, inside), label: inside });
  const own = at();
  if (own === 'bundle' || own === 'helm') return { format: own };
  if (at('bundle') === 'bundle') return { inside: 'bundle', format: 'bundle' };
  if (own !== undefined) return { format: own };

  const [chart, ...otherCharts] = [
    'chart',
    'dist/chart',
    ...CHART_FOLDERS.flatMap((name) => withChildren(folder, name)),
  ].filter((inside) => at(inside) === 'helm');
  if (chart !== undefined && otherCharts.length === 0) return { inside: chart, format: 'helm' };
  // A repository has much YAML that is not for a cluster, where a plain folder has nothing else.
  const hasCode = isRepository || existsSync(join(folder, '.git')) || existsSync(join(folder, 'go.mod'));
  const inside = hasCode ? PLAIN_PLACES.find((place) => existsSync(join(folder, place))) : undefined;
  return { inside, format: at(inside) };
}

function withChildren(folder: string, name: string): string[] {
  if (!statOf(join(folder, name))?.isDirectory()) return [];
  return [name, ...readdirSync(join(folder, name)).map((child) => `${name}/${child}`)];
}
