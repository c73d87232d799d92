import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { run } from '../../scripts/cluster/processes.ts';
import { scratch } from '../support/cli.ts';
import { ROOT } from '../support/shared.ts';

export const readYaml = (file: string): any => parseYaml(readFileSync(file, 'utf8'), file)[0]!.value;

/** A git repository with the example operators, their payload and gitops/. */
export async function exampleRepository() {
  const folder = scratch();
  for (const entry of ['bindata.yaml', 'examples', 'bindata', 'gitops']) {
    cpSync(join(ROOT, entry), join(folder, entry), { recursive: true });
  }
  const env = { GIT_CONFIG_GLOBAL: '/dev/null' };
  const git = (...args: string[]) => run('git', args, { cwd: folder, env });
  await git('init', '--initial-branch=main');
  return {
    folder,
    payload: join(folder, 'bindata'),
    edit(file: string, change: (document: any) => unknown) {
      const document = readYaml(join(folder, file));
      change(document);
      writeFileSync(join(folder, file), stringifyYaml(document));
    },
    /** Resolves to the commit's hash. */
    async commit() {
      await git('add', '--all');
      await git('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--message=Change');
      return (await git('rev-parse', 'HEAD')).trim();
    },
  };
}
