// watch: name
// watch: level
debugger;
const name = "script";
function shadow(name) {
  let level = 0;
  {
    const name = "block";
    level += 1;
    {
      let name = "inner";
      const level = 20;
      name += level;
    }
    level += name.length;
  }
  {
    const sibling = name;
    level += sibling.length;
  }
  const nested = function () {
    const name = "nested";
    return name + level;
  };
  return nested() + name;
}
shadow("parameter");
shadow(name);
