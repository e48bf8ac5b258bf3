function price(item) {
    const total = item.cost * 2;
    return total;
}
price({ cost: 2 });
//# sourceMappingURL=shop.js.map