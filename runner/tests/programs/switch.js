// watch: label
function classify(code) {
  let result = "";
  switch (code) {
    case 1: {
      const label = "one";
      result += label;
    }
    case 2:
      result += "two";
      break;
    case 3:
      return "three";
    default:
      result = "many";
  }
  return result;
}
debugger;
classify(1);
classify(3);
classify(9);
